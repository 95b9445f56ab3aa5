import base64
import json
import pickle
import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from suitesmith.records.task import Project
from suitesmith.runner.project import project_files
from suitesmith.runner.secret_values import NamedValue, pieces_of_key
from suitesmith.runner.secrets import Secrets, find_secrets
from suitesmith.sandbox import Sandbox

KEY = "sk-9fQ2xLr7Tb4Zp0Vw8Hc3Nd6"


def project_of(root, files, *, git=True):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    if git:
        subprocess.run("git init -q && git add .", shell=True, cwd=root, check=True)
    return Project(root=str(root))


@pytest.mark.parametrize("git", [True, False])
@pytest.mark.parametrize(
    ("name", "text", "secret"),
    [
        ("local_settings.py", f'API_KEY: str = "{KEY}"\n', KEY),
        ("local_settings.py", 'A = ("correct horse "\n "battery")\n', "correct horse battery"),
        ("local_settings.py", "PIN = 4821\n", "4821"),
        ("secrets.toml", '[db]\npassword = "hunter2"\n', "hunter2"),
        ("secrets.toml", b'\xef\xbb\xbfpassword = "hunter2"\r\n', "hunter2"),
        ("secrets.toml", 'password = "hunter2"\r\n'.encode("utf-16"), "hunter2"),
        ("conf/private.yaml", "db:\n  password: open sesame # ours\n", "open sesame"),
        ("private.json", '{"db": {"token": "a\\"b\\u00e9c"}}', 'a"béc'),
        ("private.ini", "[db]\npassword = tr0ub4dor\n", "tr0ub4dor"),
        ("token.txt", "hunter2\n", "hunter2"),
        ("people.csv", "name,mail\nAda Lovelace,ada@example.org\n", "ada@example.org"),
        ("people.csv", "name;password\nbob;hunter2\n", "hunter2"),
        ("private.xml", "<db>\n <password>hunter2</password>\n</db>", "hunter2"),
        (".env", "export DSN=postgres://app:p%40ss@db/x\n", "p@ss"),
    ],
)
def test_values_of_private_files_are_secrets(tmp_path, git, name, text, secret):
    project = project_of(tmp_path, {".gitignore": name, name: text, "m.py": ""}, git=git)
    secrets = pickle.loads(pickle.dumps(find_secrets(project, Sandbox())))
    assert secrets.origins(f"assert f() == {'Bearer ' + secret!r}") == [name]
    assert secrets.redact(f"<{secret}>") == "<[secret]>"
    assert (secrets.is_private(name), secrets.is_private("m.py")) == (True, False)


def test_a_granted_variable_is_known_in_its_derived_forms(monkeypatch):
    monkeypatch.setenv("DATABASE_URL", f"postgres://app:{KEY}@db.corp.example/shop")
    secrets = find_secrets(None, Sandbox(env=("DATABASE_URL", "UNSET")))
    encoded = [base64.b64encode(f"{user}:{KEY}".encode()).decode() for user in ("a", "ab", "abc")]
    parts = (KEY[:12], f"***{KEY[-4:]}", "db.corp.example")
    for text in (KEY, KEY.upper(), KEY[::-1], KEY.encode().hex(), *parts, *encoded):
        assert secrets.origins(text) == ["$DATABASE_URL"]
    assert secrets.origins("postgres app shop") == []


def test_ordinary_values_raise_no_alarm(tmp_path):
    files = {
        ".gitignore": "build/\n_version.py\n",
        ".env": "A=1\nB=true\nC=localhost\nPORT=8000\nMODE=wholesale\nTOKEN_TTL=3600\nPIN=4821\n",
        "m.py": "def f(mode): return mode == 'wholesale'\n",
        "_version.py": "version = '1.2.3.dev4'\n",
        "build/lib/x.py": "NAME = 'built from source'\n",
    }
    secrets = find_secrets(project_of(tmp_path, files), Sandbox())
    text = "1 true localhost 8000 wholesale 3600 148210 1.2.3.dev4 built from source"
    assert secrets.redact(text) == text


def test_a_project_inside_an_ignored_folder_is_not_all_secret(tmp_path):
    project_of(tmp_path, {".gitignore": "work/\n", "work/m.py": "NAME = 'plain enough'\n"})
    assert not find_secrets(Project(root=str(tmp_path / "work")), Sandbox()).is_private("m.py")


@given(st.text(min_size=8).map("k{}k".format), st.text(), st.text())
def test_no_form_of_a_secret_is_left(secret, before, after):
    secrets = Secrets({NamedValue("TOKEN", secret): "$TOKEN"})
    for write in (str, repr, ascii, json.dumps, quote, lambda text: repr(text.encode())):
        text = write(before + secret + after)
        assert secrets.origins(text) == ["$TOKEN"]
        assert secret not in secrets.redact(text)


@pytest.mark.parametrize(
    ("git", "copied"), [(True, ["app/.env", "tests/.env"]), (False, ["tests/.env"])]
)
def test_a_dotenv_that_is_a_fixture_is_copied(tmp_path, git, copied):
    files = {".gitignore": "/.env\n", ".env": "", "app/.env": "", "tests/.env": ""}
    found = project_files(project_of(tmp_path, files, git=git))
    assert [path for path in found if path.name == ".env"] == list(map(Path, copied))


def test_ignored_data_does_not_crowd_out_settings(tmp_path):
    files = {f"{name}.csv": "1,2\n" * 5000 for name in range(20)}
    files |= {".gitignore": "*.csv\nconf/\n", "conf/z.toml": f"key = '{KEY}'"}
    assert find_secrets(project_of(tmp_path, files), Sandbox()).origins(KEY) == ["conf/z.toml"]


@given(key=st.permutations(range(256)).map(lambda order: bytes(order[:32])), at=st.integers(0, 20))
def test_twelve_bytes_of_a_binary_key_are_recognised_in_any_usual_form(key, at):
    secrets = Secrets(dict.fromkeys(pieces_of_key(key), "key.bin"))
    part = key[at : at + 12]
    for text in (part.hex(), base64.b64encode(part).decode(), str(list(part))):
        assert secrets.origins(f"assert key() == {text}") == ["key.bin"]


def test_ignored_binary_files_hold_secrets(tmp_path):
    key = bytes(range(130, 162))
    files = {".gitignore": "*.bin\n*.db\n", "key.bin": key, "app.db": bytes(5000) + KEY.encode()}
    secrets = find_secrets(project_of(tmp_path, files), Sandbox())
    assert secrets.origins(repr(key)) == secrets.origins(key.hex().upper()) == ["key.bin"]
    assert secrets.origins(KEY) == ["app.db"]
    assert not secrets.origins(bytes(16).hex())
