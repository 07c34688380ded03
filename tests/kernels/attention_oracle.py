"""Attention from its definition, and random cases for it. It shares no code with the kernel."""

import numpy as np
from hypothesis import strategies as st

UNBOUNDED = 2**31 - 1


def lengths(problem):
    """Per batch: (query rows, rows before them, keys, keys before them)."""
    if problem["layout"] == "TND":
        queries = np.diff(problem["actualSeqQlen"], prepend=0)
        keys = problem["actualSeqKvlen"] if "blockTable" in problem else np.diff(problem["actualSeqKvlen"], prepend=0)
        return [(q, sum(queries[:b]), k, sum(keys[:b])) for b, (q, k) in enumerate(zip(queries, keys, strict=True))]
    found = []
    for batch in range(problem["bSize"]):
        sides = []
        for given, size, padding in (
            ("actualSeqQlen", "s1Size", "queryPaddingSize"),
            ("actualSeqKvlen", "s2Size", "kvPaddingSize"),
        ):
            listed = problem.get("kvListSeqLens") if size == "s2Size" else None
            count = (problem.get(given) or listed or [problem[size]] * problem["bSize"])[batch]
            before = problem[size] - count - problem[padding] if padding in problem else 0
            sides += [count, before] if before >= 0 else [0, 0]
        found.append(tuple(sides))
    return found


def keeps(problem, batch, row, key, rows, keys):
    mode, lead = problem["sparseMode"], keys - rows
    pre, following = problem.get("preTokens", UNBOUNDED), problem.get("nextTokens", UNBOUNDED)
    if (
        not problem["hasAttenMask"]
        or mode == 1
        or (mode == 0 and problem.keys() & {"queryPaddingSize", "kvPaddingSize"})
    ):
        return True
    if mode in (7, 8):
        with_rows = [number for number, sizes in enumerate(lengths(problem)) if sizes[0]]
        mode = 4 if batch == with_rows[-1 if mode == 7 else 0] else 3 if mode == 7 else 2
    if mode in (5, 6):
        return key <= row + lead or key < problem["prefix"][batch]
    shifted = row + lead if mode >= 3 else row
    return shifted - pre <= key <= shifted + following if mode in (0, 4) else key <= shifted


def row_of(tensor, layout, heads, batch, head, row):
    """A view of one row."""
    if layout == "BNSD":
        return tensor[batch, head, row]
    line = tensor[row] if layout == "TND" else tensor[row, batch] if layout == "SBH" else tensor[batch, row]
    return line.reshape(heads, -1)[head]


def key_row(problem, inputs, name, batch, head, key, before):
    layout, heads, shared = problem["layout"], problem["n2Size"], problem.get("kvPrefixSize", 0)
    if key < shared:
        return row_of(inputs[f"{name}SharedPrefix"], layout, heads, 0, head, key)
    key -= shared
    if "blockTable" in problem:
        number, row = divmod(key + (0 if layout == "TND" else before), problem["blockSize"])
        page = inputs[name][problem["blockTable"][batch][number]]
        kind = problem["paLayoutType"]
        return (
            page[row].reshape(heads, -1)[head]
            if kind == 1
            else page[head, row]
            if kind == 0
            else page[head, :, row].ravel()
        )
    if "kvListSeqLens" in problem:
        return row_of(inputs[f"{name}{batch}"], layout, heads, 0, head, key)
    return row_of(inputs[name], layout, heads, batch, head, before + key)


def attention(problem, inputs, output_shape):
    """The output, and each seeing row's log-sum-exp by (batch, head, stored row)."""
    inputs = {name: tensor.astype(float) for name, tensor in inputs.items()}
    layout, group, heads = problem["layout"], problem["gSize"], problem["gSize"] * problem["n2Size"]
    output, logs, drop_start = np.zeros(output_shape), {}, 0
    parts = ["", "Rope"] if problem.get("dSizeRope") else [""]
    scale = problem.get("scaleValue", (problem["dSize"] + problem.get("dSizeRope", 0)) ** -0.5)
    for batch, (rows, rows_before, own_keys, keys_before) in enumerate(lengths(problem)):
        keys = own_keys + problem.get("kvPrefixSize", 0)
        top, left = (0, 0) if layout == "TND" else (rows_before, keys_before)
        kept = [[key for key in range(keys) if keeps(problem, batch, row, key, rows, keys)] for row in range(rows)]
        for head in range(heads):

            def matrix(name, batch=batch, head=head, keys=keys, before=keys_before):
                return np.array(
                    [key_row(problem, inputs, name, batch, head // group, key, before) for key in range(keys)]
                )

            key_matrix, value = np.hstack([matrix(f"key{part}") for part in parts]), matrix("value")
            for row, seen in enumerate(map(np.array, kept)):
                drop_start, drop_row = drop_start + -(-keys // 16) * 16, drop_start
                if not len(seen):
                    continue
                place = layout, heads, batch, head, rows_before + row
                scores = key_matrix[seen] @ np.hstack([row_of(inputs[f"query{part}"], *place) for part in parts])
                values = value[seen]
                if "dScaleQ" in inputs:
                    factors = batch, head // group, (left + seen) // 256
                    scores *= inputs["dScaleQ"][batch, head, (top + row) // 128] * inputs["dScaleK"][factors]
                    values = values * inputs["dScaleV"][factors][:, None]
                scores = scores * scale + bias(problem, inputs, scale, batch, head, row, seen, top, left)
                log = np.logaddexp.reduce([*scores, inputs["sink"][head] if "sink" in inputs else -np.inf])
                weights = np.exp(scores - log)
                if "keepMask" in inputs:
                    weights *= inputs["keepMask"][drop_row + seen] / problem["keepProb"]
                row_of(output, *place)[:] = quantised(inputs, weights @ values, head)
                logs[batch, head, rows_before + row] = log
    return output, logs


def bias(problem, inputs, scale, batch, head, row, seen, top, left):
    kind, batch = problem.get("pseType"), batch * problem.get("psePerBatch", False)
    if kind is None:
        return 0
    if kind < 2:
        return inputs["pse"][batch, head, 0 if problem.get("pseOneRow") else top + row, left + seen] * scale**kind
    distance = abs(seen + problem.get("kvStartIdx", 0) - row - problem.get("qStartIdx", 0))
    return -np.atleast_2d(inputs["pse"])[batch, head] * (distance if kind == 2 else np.sqrt(distance))


def quantised(inputs, row, head):
    if "quantScale2" not in inputs:
        return row
    factor, offset = (inputs[name][head if inputs[name].ndim == 2 else 0] for name in ("quantScale2", "quantOffset2"))
    return np.clip(np.rint(row * factor + offset), -128, 127)


@st.composite
def cases(draw, path):
    """Hypothesis picks one number only: its own choices cluster at simple values, with most features off."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))

    def pick(*options):
        return options[rng.integers(len(options))]

    def sizes(low, high):
        return rng.integers(low, high + 1, batches).tolist()

    training, batches = path == "train", pick(1, 2, 3)
    layout = pick("BNSD", "BSH", "BSND", "TND", *["SBH", "TND"] * training)
    rows, keys = pick(1, 1, 3, *rng.integers(1, 60, 4).tolist()), int(rng.integers(1, 80))
    modes = (0, 1, 2, 3, 4, *((6, 7, 8) if layout == "TND" else (5, 6)) * training)
    problem = {"path": path, "layout": layout, "n2Size": pick(1, 2), "gSize": pick(1, 2, 3), "sparseMode": pick(*modes)}
    problem |= {
        "dtype": pick("float32", "float16", "float16", "bfloat16", "float8_e4m3fn"),
        "hasAttenMask": pick(True, True, True, False),
    }
    problem |= pick(
        *[{"dSize": 32}] * 6, {"dSize": 64, "dSizeV": 32, "scaleValue": 0.2}, {"dSize": 128, "dSizeRope": 64}
    )
    problem |= {"preTokens": pick(100, int(rng.integers(-9, 40))), "nextTokens": pick(0, int(rng.integers(-9, 40)))}
    problem |= {"attenMaskShapeType": pick(0, 1, 2), "hasSink": pick(False, False, True)}
    problem |= pick({}, {}, {"pseType": pick(0, 1, 2, 3), "psePerBatch": pick(False, True), "kvStartIdx": pick(0, 5)})
    tiling = {"s1BaseSize": pick(16, 16, 64), "s2BaseSize": pick(16, 32), "splitCoreMode": pick(0, 0, 1)}
    query_lengths, key_lengths = sizes(0, rows), sizes(0, keys)
    if layout == "TND":
        if training and pick(True, True, False):
            key_lengths = np.maximum(query_lengths, key_lengths).tolist()
        problem |= {
            "actualSeqQlen": np.cumsum(query_lengths).tolist(),
            "actualSeqKvlen": np.cumsum(key_lengths).tolist(),
        }
    else:
        problem |= {"bSize": batches, "s1Size": rows, "s2Size": keys}
    if training:
        problem |= pick({}, {}, {"keepProb": 0.7}, {"pseOneRow": True})
        problem["prefix"] = [int(rng.integers(max(k - q, 0), k + 1)) for q, _, k, _ in lengths(problem)]
        tiling |= {"firstFullLoadS1OuterIdx": pick(-1, 1), "useDn": pick(0, 1)}
    else:
        _add_inference_features(problem, pick, rng, query_lengths, key_lengths)
        merges = pick(0, 1)
        tiling |= {
            "isGqa": merges,
            "splitKVNum": pick(0, 2, 3) if merges and rows == 1 and "kvPrefixSize" not in problem else 0,
        }
    cores = 18 if tiling.get("splitKVNum") else pick(1, 3, 5)
    return {"kernel": "flash_attention", "problem": problem, "tiling": tiling, "hardware": {"cubeCores": cores}}


def _add_inference_features(problem, pick, rng, query_lengths, key_lengths):
    problem |= pick({}, {}, {}, {"postQuant": pick("perTensor", "perChannel"), "isPostQuantBF16": pick(False, True)})
    problem |= pick(*[{}] * 9, {"dSize": 512, "dSizeV": 512, "dSizeRope": 64, "scaleValue": 0.04})
    if problem["layout"] != "TND":
        problem |= pick(
            {}, {"actualSeqQlen": query_lengths}, {"actualSeqQlen": query_lengths, "queryPaddingSize": pick(0, 2)}
        )
        problem |= pick(
            {}, {"actualSeqKvlen": key_lengths}, {"actualSeqKvlen": key_lengths, "kvPaddingSize": pick(0, 3)}
        )
        problem |= pick({}, {}, {"kvPrefixSize": int(rng.integers(1, 40))})
    cache = pick("plain", "paged", "list")
    if cache == "list" and problem["layout"] != "TND" and "kvPaddingSize" not in problem:
        problem["kvListSeqLens"] = [max(length, 1) for length in key_lengths]
    elif cache == "paged":
        size = pick(8, 16, 24, 64)
        pages = -(-80 // size)
        table = rng.permutation(len(key_lengths) * pages).reshape(-1, pages).tolist()
        problem |= {
            "blockSize": size,
            "blockTable": table,
            "paLayoutType": pick(0, 1, 2),
            "actualSeqKvlen": key_lengths,
        }
