import pytest

import explorer
from explorer.learn.lessons.content import answer, figures, lessons

# Worked by hand from the layout rules, in the order of each lesson's settings.
ANSWERS = {
    "fractals": [32, 16],
    "nd-to-nz": [256, 512, 768],
    "zz-and-zn": [513, 257, 272],
    "c0": [96, 48, 24],
    "padding": [352, 160, 0],
    "pitch-and-gap": [32, 48, 64],
    "cores-and-tails": [64, 64 * 150 + 64, 128],
    "journey": [128, 512, 512],
}


@pytest.mark.parametrize("name", lessons())
def test_every_setting_draws_and_has_the_right_answer(name):
    lesson = lessons()[name]
    plans = [explorer.plan(case) for case in lesson.settings.values()]
    assert [answer(lesson.ask, plan).value for plan in plans] == ANSWERS[name]
    assert lesson.first_setting in lesson.settings
    assert all(len(figures(plan)) == 2 for plan in plans)
    assert not [finding for plan in plans for finding in plan.check() if finding.severity == "error"]
