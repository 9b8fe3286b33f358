import json
from concurrent.futures import ThreadPoolExecutor

import npuemu

PLATFORM_WARNINGS = {"does_not_fit", "other_npu"}


def test_check_is_silent_on_every_compiled_network_of_the_corpus(built, corpus):
    def findings_of(path):
        model = npuemu.load(path, untimed=True, check=True)
        found = model.run(*model.random_inputs()).profile.findings
        return [f"{path}: {finding.message}" for finding in found if finding.kind not in PLATFORM_WARNINGS]

    cases = sorted(corpus.glob("*/case.json"))
    paths = [case.parent / entry["file"] for case in cases for entry in json.loads(case.read_text())["compiled"]]
    assert paths
    with ThreadPoolExecutor(2) as pool:
        assert [message for found in pool.map(findings_of, paths) for message in found] == []
