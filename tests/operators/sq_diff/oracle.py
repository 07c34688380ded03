RTOL = 1e-3
ATOL = 1e-6


def inputs(rng, tensors):
    wanted = {name: spec for name, spec in tensors.items() if not spec.get("output")}
    return {name: rng.standard_normal(spec["shape"]).astype(spec["dtype"]) for name, spec in wanted.items()}


def outputs(inputs, attrs):
    difference = inputs["x"] - inputs["y"]
    return {"z": difference * difference}
