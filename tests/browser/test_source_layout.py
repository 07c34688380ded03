"""Check my operator: a line of the cube is drawn element by element."""

from explorer.core.cases.document import to_link
from explorer.core.cases.presets import presets


def test_a_load_is_drawn_with_its_fields(visitor):
    case = to_link(presets("source")["banded-matmul"].case)
    visitor.open(f"source?case={case}&file=op_kernel/cube_matmul.cpp&line=44")
    visitor.press("Compile and check it")
    visitor.tab("Layout")
    assert "LoadData2D(startIndex=0, repeatTimes=4, srcStride=4" in visitor.text()
    visitor.hover("dst", 16, 0)
    assert "src: element 1024" in visitor.chart("dst").locator(".hovertext").text_content()
