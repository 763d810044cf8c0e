import shutil

import pandas as pd
from playwright.sync_api import expect

NAMES = ["=1+1", "<b>x</b>", 'a"b', "*/", "Température (°C)"]


def test_a_real_plate_goes_from_upload_to_download(tab, shared, tmp_path, repeats):
    plate, key = (
        shutil.copy(shared / "lab-files" / name, tmp_path)
        for name in ("bioscreen_utf16.csv", "bioscreen_utf16_key.xlsx")
    )
    tab.upload("data", plate)
    expect(tab.stage.locator(".tile")).to_have_count(200)
    expect(tab.field("time")).to_have_value("Time")
    tab.unfold("Plate key")
    tab.upload("layout", key)
    expect(tab.stage.locator(".notes")).to_contain_text("They start above most other wells")
    expect(tab.stage.locator(".switch")).to_have_count(0)
    wells = repeats(tab, "table.csv")["well"].nunique()

    tab.tick("exclude", "103")
    expect(tab.stage).to_contain_text("1 left out")
    tab.go("Growth curves")
    tab.choose("model", "gompertz")
    tab.choose("scale", "od")
    assert f"{wells - 1} curves" in tab.result()
    tab.stage.locator(".chart.drawn").first.wait_for()
    curves = repeats(tab, "curves.csv")
    assert 103 not in set(curves["well"]) and len(curves) == wells - 1


def test_a_switch_subtracts_the_blanks_of_a_key(tab, tmp_path, repeats):
    (tmp_path / "plate.csv").write_text("Time,A1,A2,A3\n0,0.2,0.3,0.1\n1,0.5,0.6,0.1\n")
    (tmp_path / "key.csv").write_text("well,strain\nA1,wt\nA2,mutant\nA3,Blank\n")
    tab.upload("data", tmp_path / "plate.csv")
    tab.upload("layout", tmp_path / "key.csv")
    tab.tick("blank", "Blank")
    expect(tab.field("blank")).to_have_value("Blank")
    assert list(repeats(tab, "table.csv")["value"]) == [0.1, 0.4, 0.2, 0.5]


def test_an_ambiguity_is_settled_beside_its_question(tab, tmp_path, repeats):
    (tmp_path / "log.csv").write_text("date,temperature\n03/04/2025,20\n05/06/2025,21\n01/09/2025,19\n")
    tab.upload("data", tmp_path / "log.csv")
    expect(tab.screen.locator(".field", has=tab.page.locator("[name=dates]"))).to_contain_text("“Dates”")
    tab.choose("dates", "day-first")
    expect(tab.alert).to_have_count(0)
    assert repeats(tab, "table.csv")["date"][0].startswith("2025-04-03")


def test_a_bad_file_keeps_the_work_and_tabs_share_nothing(new_tab, tmp_path):
    tab, other = new_tab(), new_tab()
    tab.press("Rapeseed")
    tab.tick("exclude", "T12_aw0.80")
    (tmp_path / "empty.xlsx").write_bytes(b"")
    tab.upload("data", tmp_path / "empty.xlsx")
    expect(tab.alert).to_contain_text("'empty.xlsx' is empty")
    expect(tab.stage).to_contain_text("16 runs, 1 left out")
    tab.press("Go back to the last file")
    expect(tab.alert).to_have_count(0)
    expect(tab.stage).to_contain_text("16 runs, 1 left out")

    other.go("Fit")
    expect(other.stage).to_contain_text("Start with your data")


def test_the_keyboard_alone_leaves_a_run_out(tab):
    tab.screen.get_by_role("button", name="Rapeseed").press("Enter")
    tab.stage.locator(".tile input").first.press("Space")
    expect(tab.stage).to_contain_text("1 left out")
    tab.page.keyboard.press("Tab")
    tab.page.keyboard.press("Space")
    expect(tab.stage).to_contain_text("2 left out")


def test_names_stay_text(tab):
    rows = [
        {
            "run": f"<i>{NAMES[run % 5]}</i>{run}",
            NAMES[0]: run,
            NAMES[2]: NAMES[run % 2],
            NAMES[4]: run**2 % 7,
        }
        | {"time": time, NAMES[1]: run + time * (1 + run % 2) + 0.01 * (time * run % 3)}
        for run in range(8)
        for time in range(5)
    ]
    tab.paste("data", pd.DataFrame(rows).to_csv(sep="\t", index=False))
    expect(tab.stage.locator("th")).to_have_text(list(rows[0]))
    expect(tab.stage.locator(".tile").nth(2)).to_have_text('<i>a"b</i>2')
    tab.stage.locator(".tile").nth(2).click()
    tab.go("Fit")
    tab.choose("model", "polynomial")
    assert NAMES[1] in tab.result()
    expect(tab.stage).to_contain_text("""Excluded: '<i>a"b</i>2'""")
    tab.go("Profiler")
    expect(tab.stage.locator(".sweep > label b")).to_have_text([NAMES[0], NAMES[2], NAMES[4], "time"])
    expect(tab.stage.locator(".xtick", has_text=NAMES[1])).to_be_visible()
    assert not tab.page.locator("i:not(:empty), b:text-is('x')").count()


def test_cells_are_pasted_with_the_keyboard(tab):
    tab.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tab.page.evaluate("text => navigator.clipboard.writeText(text)", "dose\tod\n1\t0,5\n2\t0,25\n")
    tab.page.keyboard.press("ControlOrMeta+V")
    expect(tab.stage.locator("td")).to_have_text(["1", "0.5", "2", "0.25"])


def test_a_dropped_file_goes_to_the_page_that_takes_it(tab):
    def drop(name, text):
        files = tab.page.evaluate_handle(
            """([name, text]) => {
                const files = new DataTransfer();
                files.items.add(new File([text], name));
                return files;
            }""",
            [name, text],
        )
        for event in ("dragover", "drop"):
            tab.stage.dispatch_event(event, {"dataTransfer": files})

    tab.go("Design")
    drop("doses.csv", "dose,od\n1,0.5\n2,0.25\n")
    expect(tab.stage.locator("td")).to_have_text(["1", "0.5", "2", "0.25"])
    drop("model.json", "{")
    expect(tab.alert).to_contain_text("'model.json' is damaged")
    expect(tab.page).to_have_title("Profiler · Inoculum")
