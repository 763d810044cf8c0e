"""A workbook with live formulas and no macros: type the conditions, and read the prediction."""

import io
from typing import Any

import numpy as np
import xlsxwriter
from xlsxwriter.utility import xl_rowcol_to_cell

from inoculum.common.arrays import Floats
from inoculum.exporters.cells import Cells
from inoculum.exporters.portable import Field, Portable
from inoculum.tables.columns import plain

CHECKS, POINTS = 8, 25
_LARGE = 5000  # cells for one prediction; a larger model gets a third as many checks and points
_FIRST_INPUT = 4  # row, counted from 0
_MOST_CHARTS = 4
_BLUE, _ORANGE = "#0072B2", "#D55E00"
_FLAGS = ("inside the tested range", "OUTSIDE the tested range", "an input is missing or unreadable")
_LOOKS: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 15},
    "quiet": {"font_color": "#6B7280", "indent": 1},
    "note": {"font_color": "#6B7280", "text_wrap": True, "valign": "top"},
    "bold": {"bold": True},
    "head": {"bold": True, "bottom": 1, "text_wrap": True},
    "right head": {"bold": True, "bottom": 1, "text_wrap": True, "align": "right"},
    "number": {"bg_color": "#FFF7DB", "border": 1, "border_color": "#D1D5DB", "align": "right"},
    "answer": {"bold": True, "font_color": _BLUE, "align": "right", "num_format": "0.0###"},
    "chance": {"align": "right", "num_format": "0.0%"},
    "right": {"align": "right"},
    "warning": {"bold": True, "font_color": _ORANGE},
}
_LOOKS["text"] = _LOOKS["number"] | {"num_format": "@"}  # so that a typed + or =1+1 stays text
_LOOKS["scientific"] = _LOOKS["answer"] | {"num_format": "0.000E+00"}

Typed = list[float | str]


def _coded(fields: tuple[Field, ...], rows: list[Typed]) -> Floats:
    pairs = [zip(fields, row, strict=True) for row in rows]
    return np.array(
        [[each.codes[plain(cell)] if each.codes else cell for each, cell in row] for row in pairs]
    )


def _drawn(each: Field, random: np.random.Generator) -> float | str:
    if each.choices:
        return each.choices[random.integers(len(each.choices))]
    return float(np.clip(float(f"{random.uniform(each.low, each.high):.3g}"), each.low, each.high))


class _Workbook:
    """The cases are the typed one, then the check rows, then the chart's points."""

    def __init__(self, book: Any, model: Portable) -> None:
        self.book, self.model, self.fields = book, model, model.fields
        self.cells, self.looks = (
            Cells(model.formula, model.fields),
            {name: book.add_format(look) for name, look in _LOOKS.items()},
        )
        self.sheets = {
            name: book.add_worksheet(name) for name in ("Predict", "Check", "Chart", "Steps", "Weights")
        }
        self.checks, self.points = (3, 9) if self.cells.count > _LARGE else (CHECKS, POINTS)
        random = np.random.default_rng(0)
        self.rows: list[Typed] = [[each.example for each in self.fields]]
        self.rows += [[_drawn(each, random) for each in self.fields] for _ in range(self.checks)]
        numeric = [each for each in self.fields if each.high > each.low and not model.classes]
        self.across = next(
            (each for each in numeric if each.name == model.encoding.time), [*numeric, None][0]
        )
        self.numeric = numeric
        for value in (
            np.linspace(self.across.low, self.across.high, self.points).tolist() if self.across else ()
        ):
            pairs = zip(self.fields, self.rows[0], strict=True)
            self.rows.append([value if each is self.across else cell for each, cell in pairs])
        self.given = _coded(self.fields, self.rows)
        self.found = np.nan_to_num(model.formula(self.given))
        self.first_output = _FIRST_INPUT + len(self.fields) + 2 + bool(model.classes)
        self.flag_row = self.first_output + len(model.outputs)
        self.chosen = f"Predict!$B${self.flag_row + 3}"

    def put(self, sheet: str, row: int, column: int, value: float | str, look: str = "") -> None:
        """Text is always written as text, whatever it begins with."""
        write = self.sheets[sheet].write_string if isinstance(value, str) else self.sheets[sheet].write_number
        write(row, column, value, self.looks.get(look))

    def live(self, sheet: str, row: int, column: int, formula: str, value: Any, look: str = "") -> None:
        self.sheets[sheet].write_formula(row, column, formula, self.looks.get(look), value)

    def answer(self, case: int, place: int) -> str:
        answered = self.cells.result(case, len(self.model.outputs) + 1)
        return f'IF({answered}=1,{self.cells.result(case, place)},"")'

    def write_inputs(self) -> None:
        sheet = self.sheets["Predict"]
        sheet.hide_gridlines(2)
        for column, width in enumerate((30, 28, 40)):
            sheet.set_column(column, column, width)
        self.put("Predict", 0, 0, self.model.title, "title")
        self.put("Predict", 1, 0, "Type the conditions in the yellow cells.")
        for column, heading in enumerate(("Input", "Value", "")):
            self.put("Predict", _FIRST_INPUT - 1, column, heading, "right head" if column else "head")
        for place, (each, value) in enumerate(zip(self.fields, self.rows[0], strict=True)):
            row = _FIRST_INPUT + place
            self.put("Predict", row, 0, each.name)
            self.put("Predict", row, 1, value, "text" if each.choices else "number")
            self.put(
                "Predict", row, 2, each.about if len(each.about) < 46 else "choose from the list", "quiet"
            )
            if each.choices:
                source = {
                    "validate": "list",
                    "source": f"={self.cells.choices(place)}",
                    "error_type": "warning",
                }
                sheet.data_validation(row, 1, row, 1, source)

    def write_answers(self) -> None:
        model, first, last = self.model, self.first_output, self.flag_row
        for column, heading in enumerate(("Prediction", "", "")):
            self.put("Predict", first - 1 - bool(model.classes), column, heading, "head")
        for place, name in enumerate(model.outputs):
            self.put("Predict", first + place, 0, name)
            ordinary = 0.1 <= np.abs(self.found[:, place]).max() < 1e5
            look = "chance" if model.classes else "answer" if ordinary else "scientific"
            self.live("Predict", first + place, 1, self.answer(0, place), self.found[0, place], look)
        for row, name in enumerate(model.classes, first):
            self.put("Predict", row, 2, name, "quiet")
        if model.classes:
            chances = f"B{first + 1}:B{last}"
            best = f'IF(B{first + 1}="","",INDEX(C{first + 1}:C{last},MATCH(MAX({chances}),{chances},0)))'
            self.put("Predict", first - 1, 0, model.best)
            self.live("Predict", first - 1, 1, best, model.classes[self.found[0, :-2].argmax()], "answer")
        outside, answered = (self.cells.result(0, len(model.outputs) + each) for each in (0, 1))
        self.put("Predict", last, 0, "outside_range")
        self.live("Predict", last, 1, f"{outside}=1", False, "right")
        flag = f'IF({answered}=0,"{_FLAGS[2]}",IF({outside}=1,"{_FLAGS[1]}","{_FLAGS[0]}"))'
        self.live("Predict", last, 2, flag, _FLAGS[0], "quiet")
        rule = {
            "type": "formula",
            "criteria": f'=$C${last + 1}<>"{_FLAGS[0]}"',
            "format": self.looks["warning"],
        }
        self.sheets["Predict"].conditional_format(last, 0, last, 2, rule)
        for row, line in enumerate(model.about, last + 4):
            self.sheets["Predict"].merge_range(row, 0, row, 2, "", self.looks["note"])
            self.sheets["Predict"].set_row(row, 15 * (len(line) // 100 + 1))
            self.put("Predict", row, 0, line, "note")

    def write_checks(self) -> None:
        count, names = len(self.fields), self.model.outputs
        self.put("Check", 0, 0, "Inoculum's own answers beside this workbook's", "title")
        headings = [each.name for each in self.fields]
        headings += [f"{name}: {source}" for name in names for source in ("Inoculum", "workbook")]
        self.sheets["Check"].set_column(0, len(headings), 18)
        self.sheets["Check"].set_row(2, 32)
        for column, heading in enumerate([*headings, "Agree to 1e-6"]):
            self.put("Check", 2, column, heading, "right head")
        for case in range(1, self.checks + 1):
            row, agreements = 2 + case, []
            for column, value in enumerate(self.rows[case]):
                self.put("Check", row, column, value, "right")
            for place, value in enumerate(self.found[case, :-2].tolist()):
                self.put("Check", row, count + 2 * place, value)
                self.live("Check", row, count + 2 * place + 1, self.answer(case, place), value)
                own, live = (xl_rowcol_to_cell(row, count + 2 * place + each) for each in (0, 1))
                agreements.append(f"ABS({live}-{own})<=1E-6*MAX(1,ABS({own}))")
            self.live(
                "Check",
                row,
                len(headings),
                f'IF(AND({",".join(agreements[:100])}),"yes","NO")',
                "yes",
                "right",
            )

    def _chart(self, kind: str, place: int) -> Any:
        chart = self.book.add_chart({"type": kind})
        chart.set_legend({"none": True})
        chart.set_title({"none": True})
        chart.set_size({"width": 560, "height": max(320, 22 * len(self.model.classes))})
        self.sheets["Predict"].insert_chart(2 + 17 * place, 4, chart)
        return chart

    def write_bars(self) -> None:
        self.sheets["Chart"].hide()
        chart, rows = self._chart("bar", 0), (self.first_output, self.flag_row - 1)
        columns = 2 if self.model.classes else 0, 1
        names, values = (["Predict", rows[0], column, rows[1], column] for column in columns)
        chart.add_series({"categories": names, "values": values, "fill": {"color": _BLUE}, "gap": 60})
        chart.set_y_axis({"reverse": True})
        limits = {"min": 0, "max": 1, "num_format": "0%"} if self.model.classes else {}
        chart.set_x_axis({"major_gridlines": {"visible": True, "line": {"color": "#E5E7EB"}}} | limits)

    def write_curves(self, across: Field) -> None:
        """Column A of the sheet Chart steps through the chosen input; its last columns list the choices."""
        side, count = len(self.model.outputs) + 2, len(self.numeric)
        self.sheets["Chart"].set_column(0, side + 2, 16)
        self.live("Chart", 0, 0, self.chosen, across.name, "head")
        for column, heading in enumerate(("Input", "From", "To"), side):
            self.put("Chart", 0, column, heading, "head")
            for row, each in enumerate(self.numeric, 1):
                self.put("Chart", row, column, (each.name, each.low, each.high)[column - side])
        names, lows, highs = (
            ":".join(xl_rowcol_to_cell(row, side + each, True, True) for row in (1, count))
            for each in range(3)
        )
        self.put("Predict", self.flag_row + 2, 0, "Draw the chart across")
        self.put("Predict", self.flag_row + 2, 1, across.name, "text")
        row = self.flag_row + 2
        self.sheets["Predict"].data_validation(
            row, 1, row, 1, {"validate": "list", "source": f"=Chart!{names}"}
        )
        for point, x in enumerate(np.linspace(across.low, across.high, self.points).tolist()):
            step = f"SUMPRODUCT(EXACT({names},$A$1)*({lows}+({highs}-{lows})*{point}/{self.points - 1}))"
            self.live("Chart", point + 1, 0, step, x)
        for place, name in enumerate(self.model.outputs):
            self.put("Chart", 0, place + 1, name, "head")
            for case in range(self.checks + 1, len(self.rows)):
                self.live(
                    "Chart", case - self.checks, place + 1, self.answer(case, place), self.found[case, place]
                )
        for place in range(min(len(self.model.outputs), _MOST_CHARTS)):
            chart, grid = self._chart("scatter", place), {"visible": True, "line": {"color": "#E5E7EB"}}
            x_range, y_range = (["Chart", 1, column, self.points, column] for column in (0, place + 1))
            look = {"line": {"color": _BLUE, "width": 2}, "marker": {"type": "none"}}
            chart.add_series({"categories": x_range, "values": y_range} | look)
            # The titles are references, since a name that begins with = would be taken for one.
            chart.set_x_axis({"name": ["Chart", 0, 0], "label_position": "low"})
            y_axis = {"name": ["Chart", 0, place + 1], "label_position": "low", "major_gridlines": grid}
            low, high = self.found[:, place].min(), self.found[:, place].max()
            counts = low > 0 and high > 1e3 * max(low, 1.0)
            chart.set_y_axis(y_axis | ({"log_base": 10, "num_format": "0E+00"} if counts else {}))

    def write_steps(self) -> None:
        places, code = range(len(self.fields)), self.cells.code
        cases = [("Predict", [code(place, f"Predict!$B${_FIRST_INPUT + place + 1}") for place in places])]
        for case in range(1, self.checks + 1):
            cells = [code(place, f"Check!{xl_rowcol_to_cell(2 + case, place)}") for place in places]
            cases.append((f"Check {case}", cells))
        for point in range(1, len(self.rows) - self.checks):
            cells = [f"IF(EXACT($A{2 + at},Chart!$A$1),Chart!$A${point + 1},$B{2 + at})" for at in places]
            cases.append((f"Chart {point}", cells))
        self.cells.write_steps(self.sheets["Steps"], cases, self.given, self.looks["bold"])
        self.cells.write_weights(self.sheets["Weights"], self.looks["bold"])


def render(model: Portable, name: str) -> bytes:
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        made = _Workbook(book, model)
        made.write_inputs()
        made.write_answers()
        made.write_checks()
        made.write_curves(made.across) if made.across else made.write_bars()
        made.write_steps()
        for sheet in ("Predict", "Check"):
            made.sheets[sheet].set_landscape()
            made.sheets[sheet].fit_to_pages(1, 0)
    return content.getvalue()
