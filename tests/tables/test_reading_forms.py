"""Files as instruments and people write them. Two slashes stand for a line end."""

import io

import pytest

import inoculum
from inoculum.tables.writing import table_csv


def read(text, **options):
    return inoculum.read(io.BytesIO(text.replace(" // ", "\n").encode()), **options)


FORMS = {
    "preamble": ("Operator:,JS // Wavelength:,600 // time,od // 0,0.1 // 1,0.2", "time,od // 0,0.1 // 1,0.2"),
    "offset": (
        ",, // ,Trial 4, // ,t,od // ,0,0.1 // ,, // ,1,0.2 // ,, // ,Checked by JS,",
        "t,od // 0,0.1 // 1,0.2",
    ),
    "units": (
        "time;T;od // h;°C;- // 0;4,5;0,1 // 1;5,5;0,2",
        "time (h),T (°C),od // 0,4.5,0.1 // 1,5.5,0.2",
    ),
    "mean row": ("strain,od // a,1 // b,2 // c,6 // Mean,3 // SD,2.6", "strain,od // a,1 // b,2 // c,6"),
    "SD medium": ("medium,od // LB,1 // NA,2 // SD,6", None),
    "one row": ("temperature,aw // 10,0.9", None),
    "one column": ("temperature // 10 // 20", None),
    "one column of commas": ("od // 0,1 // 0,25", "od // 0.1 // 0.25"),
    "names with spaces": ("species // Escherichia coli // Bacillus cereus", None),
    "run sheet": ("run,pH,strain,yield // 1,5,a, // 2,6,b,", None),
    "plan": ("run,time,X,feed // a,0,1.5,0 // a,1,,2 // a,2,,2 // b,0,2.5,0 // b,1,,1 // b,2,,1", None),
    "key": ("taxon,ind,vp,cit // A a,+,-,v // B b,-,-,ND // C c,±,-,11-89 // D d,+,-,d", None),
    "percent key": ("taxon,ind,vp,cit // A a,99,0,v // B b,1,100,ND // C c,50,2,11-89 // D d,0,98,5", None),
    "codes": ("id,profile // a,0104140 // b,5144572", None),
    "states": ("time,X1,X2,O2 // 0,1,2,3 // 1,2,3,4", None),
    "gases": ("time,O2,N2,H2 // 0,1,2,3 // 1,2,3,4", None),
    "factors": ("x1,x2,x3,y // 0,1,2,3 // 1,2,3,4", None),
    "sparse result": ("time,glucose,od // 0,9.0,1 // 1,,2 // 2,,3 // 3,4.0,4 // 4,,5", None),
    "doses": ("dose,od // control,1 // control,2 // 5,3 // 5,4 // 10,5 // 10,6", None),
    "spaces": ("time   od // 0      0.1 // 1      0.2", "time,od // 0,0.1 // 1,0.2"),
    "markdown": ("| t | od | // |---|---| // | 0 | 0.1 | // | 1 | 0.2 |", "t,od // 0,0.1 // 1,0.2"),
    "R rows": ('"t","od" // "1",5,0.1 // "2",7,0.2', "t,od // 5,0.1 // 7,0.2"),
    "written once": (
        "strain,temp,day,n // a,4,0,1 // ,,1,2 // ,8,0,3 // ,,1,4 // b,4,0,5 // ,,1,6",
        "strain,temp,day,n // a,4,0,1 // a,4,1,2 // a,8,0,3 // a,8,1,4 // b,4,0,5 // b,4,1,6",
    ),
    "numbers": (
        "id;n // a;1,2 x 10^5 // b;3.4×10⁶ // c;−2 // d;1.2E+05 // e;1 234,5 // f;#DIV/0! // g;- // h;?",
        "id,n // a,120000.0 // b,3400000.0 // c,-2.0 // d,120000.0 // e,1234.5 // f, // g, // h,",
    ),
    "thousands": ('t,cfu // 0,900 // 1,"12,000"', "t,cfu // 0,900 // 1,12000"),
    "cell units": (
        "temp,salt,time // 12 °C,5%,30 min // 4°C,2 %,90 min // 4°C,2 %,2 h",
        "temp (°C),salt (%),time (min) // 12,5,30 // 4,2,90 // 4,2,120",
    ),
    "limits": (
        "t,cfu // 0,TNTC // 1,>300 // 2,55 // 3,<10 // 4,ND",
        "t,cfu,cfu_censored // 0,300,above // 1,300,above // 2,55, // 3,10,below // 4,10,below",
    ),
    "count among logs": (
        "t,log cfu // 0,5 // 1,3 // 2,<10",
        "t,log cfu,log cfu_censored // 0,5, // 1,3, // 2,1,below",
    ),
    "clock": (
        "time,od // 0:30:00,1 // 25:00:00,2 // 1.02:00:00,3 // 02 00:00:00,4",
        "time (h),od // 0.5,1 // 25.0,2 // 26.0,3 // 48.0,4",
    ),
    "midnight": ("time,od // 22:00,1 // 23:00,2 // 00:00,3", "time (h),od // 22,1 // 23,2 // 24,3"),
    "labels": (
        "group,n // Control,1 // control ,2 // Control,3",
        "group,n // Control,1 // Control,2 // Control,3",
    ),
    "plate counts": (
        "day,colonies,dilution,volume (µL) // 0,45,10^-3,100 // 1,0,10^-1,100",
        "day,colonies,dilution,volume (µL),cfu_per_ml,cfu_per_ml_censored"
        " // 0,45,0.001,100,450000, // 1,0,0.1,100,100,below",
    ),
    "replicates": (
        "day,Rep1,Rep2,Mean,SD // 0,1,3,2,1.4 // 1,5,7,6,1.4",
        "run,replicate,day,value // 1,1,0,1 // 1,1,1,5 // 2,2,0,3 // 2,2,1,7",
    ),
    "groups": (
        "Time,WT,,mut, // ,1,2,1,2 // 0,1,2,3,4 // 1,5,6,7,8",
        "run,sample,replicate,Time,value // WT / 1,WT,1,0,1 // WT / 1,WT,1,1,5"
        " // WT / 2,WT,2,0,2 // WT / 2,WT,2,1,6"
        " // mut / 1,mut,1,0,3 // mut / 1,mut,1,1,7 // mut / 2,mut,2,0,4 // mut / 2,mut,2,1,8",
    ),
    "days across": (
        "strain,Day 0,Day 3 // a,1,2 // b,3,4",
        "run,strain,time (d),value // a,a,0,1 // a,a,3,2 // b,b,0,3 // b,b,3,4",
    ),
    "tecan": (
        "Device: infinite 200 // Mode,Absorbance // Wavelength,600,nm //  // Cycle Nr.,1,2,3"
        " // Time [s],0,600,1200"
        " // Temp. [°C],30,31,30 // A1,1,2,3 // A2,4,5,6 //  // End Time:,14/03/2024 10:00",
        "well,Cycle Nr.,Time [s],Temp. [°C],value // A1,1,0,30,1 // A1,2,600,31,2 // A1,3,1200,30,3"
        " // A2,1,0,30,4 // A2,2,600,31,5 // A2,3,1200,30,6",
    ),
    "bmg": (
        "User: JS,Path: data // Test Name: growth // "
        " // Well,Content,Raw Data (600),Raw Data (600) // ,Time,0 h,0 h 30 min"
        " // A01,Sample X1,1,2 // A02,Blank B,3,4",
        "Well,Content,Time (h),Raw Data (600) // A01,Sample X1,0.0,1 // A01,Sample X1,0.5,2"
        " // A02,Blank B,0.0,3 // A02,Blank B,0.5,4",
    ),
    "spectramax": (
        "##BLOCKS= 1 // Plate:\tPlate1\t1.3\tTimeFormat\tKinetic\tAbsorbance\tRaw\tFALSE\t2"
        " // Time\tTemperature(°C)\tA1\tA2\tA3"
        " // 0:00:00\t37\t1\t2\t // 0:30:00\t37\t3\t4\t //  // ~End"
        " // Original Filename: x; Date Last Saved: 1/2/2024",
        "well,Time (h),Temperature(°C),value // A1,0.0,37,1 // A1,0.5,37,3 // A2,0.0,37,2 // A2,0.5,37,4",
    ),
    "hobo": (
        '"Plot Title: 1" // "#","Date Time, GMT-05:00","Temp, °C","Stopped"'
        " // 1,03/14/24 11:00:00 AM,4.5, // 2,03/14/24 01:00:00 PM,5.5,Logged",
        '#,"Date Time, GMT-05:00","Temp, °C",Stopped // 1,2024-03-14 11:00:00,4.5,'
        " // 2,2024-03-14 13:00:00,5.5,Logged",
    ),
    "plate": ("<>,1,2,3 // A,1,2,3 // B,4,5,6", "well,value // A1,1 // A2,2 // A3,3 // B1,4 // B2,5 // B3,6"),
    "blocks": (
        "4 °C,,,8 °C, // day,n,,day,n // 0,1,,0,3 // 1,2,,1,4",
        "block,temperature (°C),day,n // 4 °C,4,0,1 // 4 °C,4,1,2 // 8 °C,8,0,3 // 8 °C,8,1,4",
    ),
    "stacked blocks": (
        "pH 5 // day,n // 0,1 // 1,2 //  // pH 6 // day,n // 0,3 // 1,4",
        "block,pH,day,n // pH 5,5,0,1 // pH 5,5,1,2 // pH 6,6,0,3 // pH 6,6,1,4",
    ),
    "sections": (
        "day,n // Milk // 0,1 // 1,2 // Broth // 0,3 // 1,4",
        "day,n,block // 0,1,Milk // 1,2,Milk // 0,3,Broth // 1,4,Broth",
    ),
    "prose with commas": (
        "Growth of E. coli, trial 2 // Operator: JS, lab 4 // t;od;ph // 0;0,1;7,5"
        " // 1;0,2;6,9 // Note: drift, see log",
        "t,od,ph // 0,0.1,7.5 // 1,0.2,6.9",
    ),
    "semicolons in text": ("t,od,note // 0,1.5,a; b // 1,2.5,d; e // 2,3.5,x; y", None),
    "files run together": (
        "t,od,run // 0,1,a // 1,2,a // t,od,run // 0,3,b // 1,4,b",
        "t,od,run // 0,1,a // 1,2,a // 0,3,b // 1,4,b",
    ),
    "wells across": (
        "well,0,1 // A1,1,2 // A2,3,4",
        "well,time,value // A1,0,1 // A1,1,2 // A2,0,3 // A2,1,4",
    ),
    "two header rows": ("Details,Values // strain,od // a,1 // b,2", "strain,od // a,1 // b,2"),
    "results under a kinetic read": (
        "Time,A1,A2,A3 // 0,1,2,3 // 1,4,5,6 //  // Results //  // ,1,2,3 // A,7,8,9,Max V // B,7,8,9,Max V",
        "well,Time,value // A1,0,1 // A1,1,4 // A2,0,2 // A2,1,5 // A3,0,3 // A3,1,6",
    ),
    "title over a header like units": (
        "Experiment 3, May // day,count // 0,1 // 1,2",
        "day,count // 0,1 // 1,2",
    ),
    "title over time and pH": ("Strain,K12 // time,pH // 0,7 // 1,6", "time,pH // 0,7 // 1,6"),
    "units spelled out": (
        "Storage,Listeria // days,log CFU/g // 0,7 // 1,6",
        "Storage (d),Listeria (log CFU/g) // 0,7 // 1,6",
    ),
    "units beside labels": (
        "Strain,Storage,pH // ,days,pH units // a,0,7 // a,1,6",
        "Strain,Storage (d),pH (pH units) // a,0,7 // a,1,6",
    ),
    "title with commas": ("Listeria in milk, spring // day,cfu // 0,10 // 1,80", "day,cfu // 0,10 // 1,80"),
    "units under any names": ("Temp,Onset // °C,days // 4,7 // 8,3", "Temp (°C),Onset (d) // 4,7 // 8,3"),
    "note with a comma": (
        "strain,day,y // a,0,1 // b,1,8 // Plate 2 dried out, so we repeated it",
        "strain,day,y // a,0,1 // b,1,8",
    ),
    "note in two cells": ("day,y // 0,1 // 1,8 // Note:,plate dried", "day,y // 0,1 // 1,8"),
    "key without a corner": (",urease,indole // A,+,- // B,-,+", "column A,urease,indole // A,+,- // B,-,+"),
    "key on its side, without a corner": (
        ",E. coli,P. vulgaris // urease,-,+ // indole,v,18 // citrate,-,+",
        "column A,E. coli,P. vulgaris // urease,-,+ // indole,v,18 // citrate,-,+",
    ),
    "one test without a corner": (",urease // A,+ // B,-", "column A,urease // A,+ // B,-"),
    "results in many spellings": ("id,urease // a,1 // b,0 // c,1 // d,pos // e,ND // f,0", None),
    "damaged well": (
        "Time,A1,A2,A 3x,A4 // 0,1,2,3,4",
        "well,Time,value // A1,0,1 // A2,0,2 // A 3x,0,3 // A4,0,4",
    ),
    "unnamed well": (
        "Time,A1,A2,,A4 // 0,1,2,3,4",
        "well,Time,value // A1,0,1 // A2,0,2 // column D,0,3 // A4,0,4",
    ),
    "damaged replicate": ("pH,Rep1,Rpe2,Rep3 // 5,1,2,3", "replicate,pH,value // 1,5,1 // Rpe2,5,2 // 3,5,3"),
    "extra field and a gap": (
        "a,b,c // 1,,2,3.5 // 4,,5, // 7,,8,9.5",
        "a,b,c // 1,2,3.5 // 4,5, // 7,8,9.5",
    ),
    "few letters in UTF-8": ("t,y // 0,5.2 ± 0.3 // 1,≤2", "t,y,y_censored // 0,5.2, // 1,2.0,below"),
    "commas above decimal commas": (
        "Operator: JS, lab 4 // Mode: Absorbance, 600 nm // Date: 14 March, 2024 // "
        " // t\tod // 0,5\t0,1 // 1,5\t0,25 // 2,5\t0,5 //  // Note: plate 2 dried out, see log",
        "t,od // 0.5,0.1 // 1.5,0.25 // 2.5,0.5",
    ),
    "spacer": ("day,n,,pH // 0,1,,7 // 1,2,,6", "day,n,pH // 0,1,7 // 1,2,6"),
}


@pytest.mark.parametrize("name", FORMS)
def test_form_gives_the_tidy_table_and_that_reads_back_unchanged(name):
    text, expected = FORMS[name]
    tidy = table_csv(read(text))
    assert tidy == (expected or text).replace(" // ", "\n") + "\n"
    assert table_csv(read(tidy)) == tidy


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("t,od // 0,0.1 // 1,O.2 // 2,0.3", "cell B3"),
        ("strain,od // a,lost // b,0.2 // c,0.3", "cell B2"),
        ("t,od // 0,0.1 // 1x,0.2 // 2,0.3", "cell A3"),
        ("t;x // 0;1,234 // 1;2,345", "--decimal"),
        ("date,x // 03/04/2025,1 // 04/04/2025,2", "--dates"),
        ("t,od // 0,0.1 // 1,0,2 // 2,0.3", "Row 3 has 3 fields"),
        ('t,s,od // 0,"a,1 // 1,b,2 // 2,c,3', "quotation"),
        ("t,od // 0,1 // 1,2 // 2,3 //  // dose,kill // 1,5 // 2,6 // 3,9", "--block"),
        ("Time,A1,A2 // start,1,2 // 1,3,4 // 2,5,6", "cell A2"),
        ("date,n // 2024-12-03,1 // 13/03/2024,2", "swapped"),
        ("t;od;p // 0;0.1;1,020 // 1;0.2;1,014", "--decimal"),
        ("t,od", "no rows"),
        ("", "empty"),
        ("%PDF-1.4 stream", "not a table"),
        (",".join(["x"] * 5001), "5,000"),
    ],
    ids=lambda text: text[:20],
)
def test_doubt_is_refused_with_its_place_or_remedy(text, words):
    with pytest.raises(inoculum.InputError, match=words):
        read(text)


def test_options_settle_doubts():
    assert read("t;x // 0;1,234", decimal="comma")["x"][0] == 1.234
    assert read("t;x // 0;1,234", decimal="point")["x"][0] == 1234
    assert read("date,x // 03/04/2025,1", dates="month-first")["date"][0].month == 3
    assert read("t,cfu // 0,ND // 1,0 // 2,50", detection_limit=5)["cfu"].tolist() == [5, 5, 50]
    assert read("t,x // 0,1 // 1,lost // 2,3", gaps="lost")["x"].isna().tolist() == [False, True, False]
    assert read("time,WT,mut // 0,1,2 // 1,3,4", wide="yes")["value"].tolist() == [1, 3, 2, 4]
    assert read("time,A1,A2 // 0,1,2", wide="no").shape == (1, 3)


def test_plate_shaped_layout_and_blank(tmp_path):
    key = tmp_path / "key.csv"
    key.write_text("strain,1,2,3\nA,wt,mut,blank\nB,wt,mut,blank\n\ndose,1,2,3\nA,0,0,0\nB,5,5,5\n")
    table = read("Time,A1,A3,B2,B3 // 0,1,0.1,2,0.3 // 1,3,0.2,4,0.4", layout=key, blank="blank")
    assert table[["well", "strain", "dose", "value"]].to_numpy().tolist() == [
        ["A1", "wt", 0, 0.8],
        ["A1", "wt", 0, 2.7],
        ["B2", "mut", 5, 1.8],
        ["B2", "mut", 5, 3.7],
    ]


def test_zero_among_gathered_counts_gets_the_limit():
    table = read("day,Rep1,Rep2 // 0,5000,7000 // 1,0,20", detection_limit=10)
    assert table["value"].tolist() == [5000, 10, 7000, 20]
    assert table["value_censored"].notna().tolist() == [False, True, False, False]


def test_whole_plate_under_each_time():
    lines = ["Time," + ",".join(map(str, range(1, 13)))]
    for hour in range(2):
        for row in range(8):
            values = (str(1000 * hour + 100 * row + column) for column in range(1, 13))
            lines.append(",".join(["" if row else f"{hour}:00:00", *values]))
    table = read(" // ".join(lines))
    assert table.shape == (192, 3)
    assert table[table["well"] == "C11"].to_numpy().tolist() == [["C11", 0, 211], ["C11", 1, 1211]]
