"""Check my operator: a line of the cube is drawn element by element."""


def test_a_load_is_drawn_with_its_fields(visitor):
    visitor.open("source?case=source.banded-matmul&view=layout&file=op_kernel/cube_matmul.cpp&line=44")
    assert "LoadData2D(startIndex=0, repeatTimes=4, srcStride=4" in visitor.text()
    visitor.hover("dst", 4, 0)
    assert "src: element 1024" in visitor.chart("dst").locator(".hovertext").text_content()
