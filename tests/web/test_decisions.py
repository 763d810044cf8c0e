from playwright.sync_api import expect


def test_clicking_results_changes_the_candidates_and_the_next_test(tab, repeats):
    tab.go("Identify")
    tab.tick("test litmus milk", "alkaline")
    for test in ("H2S", "MR", "urease", "citrate"):
        tab.tick(f"test {test}", "-")
    verdict = tab.stage.locator(".verdict h2")
    expect(verdict).to_contain_text("Corynebacterium xerosis or Alcaligenes faecalis")
    expect(tab.screen.locator(".test", has_text="do next")).to_contain_text("Gram stain")
    tab.tick("test Gram stain", "+")
    expect(verdict).to_have_text("Identified: Corynebacterium xerosis.")
    assert list(repeats(tab, "identify.csv")["verdict"]) == ["identified"]
    tab.press("Clear the results")
    expect(tab.screen.locator("[name^=test]:checked:not([value=''])")).to_have_count(0)


def test_a_sheet_is_identified_with_the_labs_own_key(tab, repeats):
    tab.go("Identify")
    tab.choose("key", "table")
    tab.paste("key", "species,indole,urease,oxidase\nOne,95,-,-\nTwo,-,+,-\nThree,5,-,+\n")
    tab.tick("isolates", "many")
    tab.paste("isolates", "isolate,indole,urease,oxidase\nA,-,+,-\nB,-,-,+\n")
    for slot in ("key", "isolates"):
        tab.download(f"pasted-{slot}.txt")
    assert list(repeats(tab, "identify.csv")["identification"]) == ["Two", "Three"]


def test_a_design_is_filled_in_fitted_and_ranked(tab, tmp_path, repeats):
    tab.go("Design")
    tab.choose("kind", "factorial")
    for row, (name, levels) in enumerate({"temperature": "25, 30, 35, 40", "pH": "5, 6, 7"}.items()):
        tab.fill(f"name {row}", name)
        tab.fill(f"levels {row}", levels)
    tab.fill("replicates", "2")
    assert "24 runs" in tab.result()
    sheet = repeats(tab, "design.csv")
    sheet["response"] = (
        50 - (sheet["temperature"] - 35) ** 2 / 10 - 3 * (sheet["pH"] - 6) ** 2 + sheet.index % 3 / 10
    )
    sheet.to_csv(tmp_path / "filled.csv", index=False)

    tab.go("Data")
    tab.upload("data", tmp_path / "filled.csv")
    tab.go("Fit")
    tab.choose("model", "polynomial")
    tab.result()
    tab.download("model.json")
    tab.go("Rank")
    tab.fill("factors:temperature", "25, 30, 35, 40")
    tab.result()
    best = repeats(tab, "rank.csv").set_index("rank").loc[1]
    assert (best["temperature"], best["pH"]) == (35, 6)
    tab.go("Download")
    expect(tab.stage.locator(".cards.wide .card b")).to_have_text(["Design", "Rank"])
