"""Runs the fuzzers of a build, two at a time, from seeds made of the kept captures.

usage: run.py BUILD [FUZZER...] [-LIBFUZZER_FLAG...]
"""

import concurrent.futures
import gzip
import json
import pathlib
import re
import shutil
import subprocess
import sys

TESTS = pathlib.Path(__file__).resolve().parents[1]
CAPTURES = [[json.loads(line) for line in gzip.decompress(file.read_bytes()).splitlines()]
            for file in [*sorted(TESTS.glob("data/*.capture")),
                         TESTS / "golden/trace-symbols.capture"]]
UID = "0f6b3c1e-8a2d-4c57-9e10-3b5a7d9c2e41"
CONTAINER = "5d" * 32


def answers(wanted):
    for records in CAPTURES:
        for record in records:
            if "ask" in record:
                question = record
            elif "data" in record and wanted(question):
                yield record["data"]


def netlink():
    return {bytes.fromhex(data) for data in answers(lambda asked: asked["ask"] == "netlink")
            if len(data) < 8192}


def capture():
    """Without the large datagrams, whose thousands of objects would take all the time."""
    for records in CAPTURES:
        passes = [at for at, record in enumerate(records) if "pass" in record]
        if len(passes) > 3:  # the fuzzer takes no more
            records = [*records[:passes[3]], records[-1]]
        lines = [json.dumps(record, separators=(",", ":")) for record in records
                 if len(record.get("data", "") + record.get("about", "")) < 2000]
        yield "\n".join(lines).encode()
        yield "\n".join([*lines[:30], lines[-1]]).encode()
    yield gzip.compress(f'{lines[0]}\n{{"pass":0}}\n{{"end":2}}'.encode(), mtime=0)


def proc_text():
    return {text.encode("latin-1") for text in [
        *answers(lambda asked: asked["about"].startswith("proc/")),
        f"0::/kubepods.slice/kubepods-pod{UID.replace('-', '_')}.slice/crio-{CONTAINER}.scope\n",
        f"4:rdma:/kubepods/burstable/pod{UID}/{CONTAINER}\n1:name=systemd:/a.service\n",
        "3:cpu,freezer:/slurm/uid_1/job_2/step_0\n0::/../b.scope (deleted)\n",
        "slurmstepd: [3385.batch]"]}


def headers():
    return [b"application/openmetrics-text;version=1.0.0;q=0.75,text/plain;version=0.0.4,*/*;q=0.1",
            b'text/*; q=0; a="b,c"', b"gzip;q=0.5, identity, *;q=0", b"Basic dXNlcjp4"]


FUZZERS = {seeds.__name__: seeds for seeds in (capture, netlink, proc_text, headers)}


def run(build, name, flags):
    corpus = build / "corpus" / name
    shutil.rmtree(corpus, ignore_errors=True)
    corpus.mkdir(parents=True)
    for number, seed in enumerate(sorted(FUZZERS[name]())):
        (corpus / str(number)).write_bytes(seed)
    result = subprocess.run(
        [build / f"fuzz-{name}", corpus, "-timeout=30", f"-artifact_prefix={corpus}-", *flags],
        stderr=subprocess.PIPE, text=True, errors="backslashreplace")
    lines = [line for line in result.stderr.splitlines() if not re.match(r"#\d+\t(?!DONE)", line)]
    print(f"{name}:", *(lines[-80:] if result.returncode else lines[-2:]), sep="\n  ", flush=True)
    return result.returncode == 0


def main(build, *words):
    flags = [word for word in words if word.startswith("-")]
    names = [word for word in words if word not in flags] or FUZZERS
    if not set(names) <= set(FUZZERS):
        sys.exit(f"the fuzzers are: {' '.join(FUZZERS)}")
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        passed = list(pool.map(lambda name: run(pathlib.Path(build), name, flags), names))
    sys.exit(0 if all(passed) else "a fuzzer found a fault")


if __name__ == "__main__":
    main(*sys.argv[1:])
