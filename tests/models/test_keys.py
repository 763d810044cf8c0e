import io

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mutual_info_score

from inoculum import InputError
from inoculum.api.identify import open_key
from inoculum.models.keys import Key
from inoculum.models.verdicts import judge
from inoculum.tables.assays import Assay
from inoculum.tables.keys import tally_key


def key_of(rates):
    rates = np.array(rates)
    assays = [Assay(name=f"t{each}") for each in range(rates.shape[1])]
    return Key(taxa=list("ABC")[: len(rates)], assays=assays, rates=rates)


RATES = [[0.99, 0.9, 0.01, 0.2], [0.99, 0.1, 0.01, 0.8], [0.01, 0.5, 0.99, 0.5]]


def test_the_worked_values():
    key, results = key_of(RATES), np.array([[1.0, 1, 0, 1]])
    np.testing.assert_allclose(key.probabilities(results)[0], [0.69224, 0.30766, 0.00010], atol=6e-6)
    np.testing.assert_allclose(np.exp(-key.surprise(results)[0]), [0.25, 0.1111, 0.000102], rtol=1e-3)


def test_probability_alone_never_decides():
    found = judge(key_of([[0.99] * 6, [0.01] * 6]), np.array([[1.0, 1, 1, 1, 0, 0]]))
    assert found.probabilities[0, 0] == pytest.approx(0.9999, abs=1e-5)
    assert found.typicality[0] == pytest.approx(0.0001, rel=0.03)
    assert found.verdict[0] == "no match"


def test_a_long_kit_forgives_a_misreading():
    key, results = key_of([[0.99] * 21, [0.01] * 21]), np.ones((3, 21))
    results[1, :2] = results[2, :5] = 0
    assert judge(key, results).verdict.tolist() == ["identified", "identified", "no match"]


def test_a_test_not_done_is_as_if_the_key_lacked_it():
    skipped = key_of(RATES).probabilities(np.array([[1, np.nan, 0, 0.5]]))
    np.testing.assert_allclose(
        skipped, key_of(np.array(RATES)[:, [0, 2]]).probabilities(np.array([[1.0, 0]]))
    )


def test_gain_is_the_mutual_information():
    prior = np.array([0.5, 0.3, 0.2])
    joints = [
        np.round(1e7 * prior[:, None] * np.column_stack([each, 1 - each])) for each in np.transpose(RATES)
    ]
    bits = [mutual_info_score(None, None, contingency=each.astype(int)) / np.log(2) for each in joints]
    np.testing.assert_allclose(key_of(RATES).gains(prior[None])[0], bits, atol=1e-6)


@pytest.mark.parametrize(
    "text",
    [
        "taxon,urease,indole,citrate\nA,99,50,1\nB,0,18,100\n",
        "taxon,urease,indole,citrate\nA,0.99,0.5,0\nB,0,0.18,1\n",
        "Species;urease;indole;citrate\nA;0,99;0,5;0\nB;0;0,18;1\n",
        "organism,urease,indole,citrate,notes\nA,+,±,-,old\nB,−,[-],pos,\n",
        "taxon,urease,indole,citrate\nA,+,d,<2\nB,-,11-25%,100%\n",
        "taxon,urease,indole,citrate\nA,+,,-\nB,-,18,+\n",
        "test,A,B\nurease,+,-\nindole,v,18\ncitrate,-,+\n",
        ",urease,indole,citrate\nA,+,v,-\nB,-,[-],+\n",
        "taxon,test,result\nA,urease,+\nA,indole,v\nA,citrate,-\nB,urease,-\nB,indole,18\nB,citrate,+\n",
        "test,taxon,low,high\nurease,A,100,100\nindole,A,25,75\ncitrate,A,0,2\nurease,B,0,0\nindole,B,11,25\ncitrate,B,98,100\n",
    ],
)
def test_every_way_of_writing_a_key(text, tmp_path):
    (tmp_path / "key.csv").write_text(text, "utf-8")
    key = open_key(tmp_path / "key.csv")[0]
    assert key.taxa == ("A", "B")
    assert [each.name for each in key.assays] == ["urease", "indole", "citrate"]
    np.testing.assert_allclose(key.rates, [[0.99, 0.5, 0.01], [0.01, 0.18, 0.99]])


def test_a_key_is_learnt_from_strains():
    random, truth = np.random.default_rng(0), np.repeat(RATES, 400, axis=0)
    signs = np.where(
        random.random(truth.shape) < 0.3, None, np.where(random.random(truth.shape) < truth, "+", "-")
    )
    strains = pd.DataFrame(signs, columns=list("wxyz")).assign(
        strain=range(1200), genus=np.repeat(list("ABC"), 400)
    )
    np.testing.assert_allclose(Key.of(tally_key(strains)).rates, RATES, atol=0.07)


def test_the_published_bands(shared):
    key = open_key(shared / "data/enterobacteriaceae_bands.csv")[0]
    assert key.rates.shape == (66, 43)
    assert key.rates[key.taxa.index("Cedecea davisoe"), :3] == pytest.approx([0.05, 0.95, 0.825])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("taxon,urease,indole\nA,+,-\nB,poss,+\n", "'poss' for urease of B"),
        ("taxon,urease,indole\nA,120,-\nB,3,+\n", "'120' for urease of A"),
        ("taxon,urease\nA,+\n", "two taxa"),
        ("urease,indole\n+,-\n-,+\n", "a result where a name should be"),
    ],
)
def test_a_bad_key_is_named(text, message):
    with pytest.raises(InputError, match=message):
        tally_key(pd.read_csv(io.StringIO(text)))


def test_a_likely_taxon_with_three_results_against_it_is_not_identified():
    results = np.array([[0.0] * 3 + [1.0] * 16])
    found = judge(key_of([[0.95] * 19, [0.05] * 19]), results)
    assert found.probabilities[0, 0] > 0.999
    assert found.verdict[0] == "ambiguous"


def test_a_key_on_its_side_may_have_few_familiar_tests():
    tally = tally_key(pd.read_csv(io.StringIO("Merkmal,A,B\nurease,+,-\npigment,+,-\nspores,-,+\n")))
    assert (tally.taxa, len(tally.assays)) == (["A", "B"], 3)
