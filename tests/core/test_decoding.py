from explorer.basics.decoding import decode_text


def test_empty_input_is_empty_text_and_logs_nothing(caplog):
    assert decode_text(b"") == ""
    assert not caplog.records
