import shutil
import subprocess

import pytest

needs_age = pytest.mark.skipif(not shutil.which("age"), reason="the age program is not installed")


def test_an_encrypted_bundle_trains_and_a_changed_one_does_not(trained):
    key = trained.vendor("keygen")["public_key"]
    assert trained.vendor("keygen")["public_key"] == key
    trained.curator("prepare", "--technique", "drop", "--encrypt-to", key, "--out", "sealed")
    sealed = trained / "sealed/bundle.parquet.age"
    assert not (trained / "sealed/bundle.parquet").exists()
    assert trained.vendor("train", sealed, "--model", "lr")["predictions"] > 0
    sealed.write_bytes(sealed.read_bytes()[:-1])
    trained.vendor("train", sealed, code=5)


@pytest.mark.parametrize("content", ["", "# only a comment\n", "age1nonsense\n"])
def test_a_bad_key_file_never_means_no_encryption(trained, content):
    (trained / "key.txt").write_text(content)
    assert "not an age public key" in trained.curator("prepare", "--encrypt-to", "key.txt", code=2)["error"]


@needs_age
def test_files_pass_both_ways_with_the_age_program(trained):
    def age(*arguments):
        return subprocess.run(arguments, cwd=trained.path, check=True, capture_output=True).stdout

    age("age-keygen", "-o", "theirs.txt")
    key = age("age-keygen", "-y", "theirs.txt").decode().strip()
    trained.curator("prepare", "--technique", "drop", "--encrypt-to", key)
    assert age("age", "-d", "-i", "theirs.txt", "bundle.parquet.age") == (trained / "bundle.parquet").read_bytes()
    age("age", "-r", key, "-o", "by_them.age", "bundle.parquet")
    assert trained.vendor("check", "by_them.age", "--identity", "theirs.txt")["kind"] == "bundle"
