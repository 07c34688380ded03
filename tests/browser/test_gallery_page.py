def test_a_bug_is_chosen_kept_in_the_address_and_opened_on_its_page(visitor):
    visitor.open("gallery?kind=padding&bug=over-read")
    assert "element 20" in visitor.text("findings")
    for label in ("Tails", "A full core's remainder on the last"):
        with visitor.rerun():
            visitor.page.get_by_test_id("stSidebar").get_by_text(label, exact=True).click()
    visitor.open(visitor.page.url)
    assert "perCore % tile" in visitor.text("broken")
    assert "never-written" in visitor.text("findings")
    assert "No findings" in visitor.text("hidden-result")
    with visitor.rerun():
        visitor.page.get_by_text("Open the broken case").click()
    assert "y[16]" in visitor.text("verdict")


def test_a_link_to_an_unknown_bug_says_so(visitor):
    visitor.page.goto(f"{visitor.address}/gallery?kind=tails&bug=over-read")
    visitor.page.get_by_text("This link cannot be opened").wait_for()
    assert not visitor.chart("gallery.broken").count()
