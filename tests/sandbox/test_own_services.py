"""Confined code reaches what it started itself. The "machine's services" are the tests' own."""

import os
import socket
import subprocess
import sys
import tempfile
from multiprocessing.shared_memory import SharedMemory
from textwrap import dedent

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="promises of the Linux sandbox")


@pytest.fixture
def service():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()[1]


@pytest.mark.usefixtures("landlock")
def test_own_servers_are_reached(confined):
    code = """
    import asyncio, http.server, threading, urllib.request

    server = http.server.HTTPServer(("", 0), http.server.SimpleHTTPRequestHandler)
    server.RequestHandlerClass.log_message = lambda *_: None
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(urllib.request.urlopen(f"http://localhost:{server.server_port}").status)

    async def main():
        greet = lambda _, writer: writer.write(b"hi\\n")
        await asyncio.start_server(greet, "127.0.0.1", 8765)
        for path in ("s", "\\0abstract"):
            await asyncio.start_unix_server(greet, path)
        for opening in (
            asyncio.open_connection("127.0.0.1", 8765),
            asyncio.open_unix_connection("s"),
            asyncio.open_unix_connection("\\0abstract"),
        ):
            reader, writer = await opening
            print(await reader.read(2), repr(writer.get_extra_info("peername")))

    asyncio.run(main())
    """
    expected = ["200", "b'hi' ('127.0.0.1', 8765)", "b'hi' 's'", r"b'hi' b'\x00abstract'"]
    assert confined(code).splitlines() == expected


def test_a_fixed_port_is_the_sandbox_s_own(confined, service):
    code = f"""
    address = ("127.0.0.1", {service})
    for _ in range(2):  # The first round leaves the port in TIME_WAIT.
        with socket.socket() as server:
            server.bind(address)
            server.listen()
            with socket.create_connection(address):
                server.accept()[0].close()
            print(server.getsockname() == address)
    with socket.create_server(address):
        socket.create_server(address)
    """
    assert confined(code).split() == ["True", "True", "EADDRINUSE"]


def test_a_closed_port_refuses_until_a_server_listens(confined):
    code = """
    server, client = socket.socket(), socket.socket()
    server.bind(("127.0.0.1", 0))
    print(errno.errorcode[client.connect_ex(address := server.getsockname())])
    server.listen()
    print(client.connect_ex(address))
    server.close()
    socket.create_connection(address)
    """
    first, second, last = confined(code).split()
    assert (first, second, last) == ("ECONNREFUSED", "0", "ECONNREFUSED")


@pytest.mark.usefixtures("landlock")
def test_the_machine_s_services_are_out_of_reach(confined, service):
    abstract = f"\0suitesmith-test-{os.getpid()}"
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.create_server(path := f"{folder}/s", family=socket.AF_UNIX),
        socket.create_server(abstract, family=socket.AF_UNIX),
    ):
        code = f"""
        def attempt(family, address):
            print(errno.errorcode.get(socket.socket(family).connect_ex(address), "connected"))

        beside = socket.create_server(("127.0.0.2", {service}))
        os.symlink({path!r}, "link")
        attempt(socket.AF_INET, ("127.0.0.1", {service}))
        attempt(socket.AF_INET, ("0.0.0.0", {service}))
        attempt(socket.AF_UNIX, {path!r})
        attempt(socket.AF_UNIX, "link")
        attempt(socket.AF_UNIX, {abstract!r})
        """
        assert confined(code).split() == [*["EACCES"] * 4, "ECONNREFUSED"]


@pytest.mark.parametrize(
    "code",
    [
        "socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)",
        "socket.socketpair(type=socket.SOCK_DGRAM)",
        "socket.socket(type=socket.SOCK_RAW, proto=socket.IPPROTO_TCP)",
    ],
)
def test_sockets_that_could_send_anywhere_are_denied(confined, code):
    assert confined(code) == "EACCES"


def test_udp_stays_among_its_own_processes(confined):
    with socket.socket(type=socket.SOCK_DGRAM) as service:
        service.bind(("127.0.0.1", 0))
        service.setblocking(False)
        code = f"""
        address = {service.getsockname()}
        for _ in range(2):
            with socket.socket(type=socket.SOCK_DGRAM) as server:
                client = socket.socket(type=socket.SOCK_DGRAM)
                client.sendto(b"early", address)
                server.bind(address)
                client.connect(address)
                client.send(b"own")
                print(server.recv(9).decode())
        """
        allowed = subprocess.run(["unshare", "--map-root-user", "--net", "true"]).returncode == 0
        assert confined(code).split() == (["own", "own"] if allowed else ["EACCES"])
        with pytest.raises(BlockingIOError):
            service.recv(9)


def test_without_namespaces_udp_is_denied_and_the_hint_says_why(tmp_path):
    script = """
    import errno, seccompy, sys
    calls = seccompy.Filter()
    calls.errno("unshare", errno.EPERM)
    calls.load()
    from suitesmith.sandbox import Sandbox, run_command
    code = "import socket; socket.socket(type=socket.SOCK_DGRAM)"
    print(Sandbox().advice(run_command([sys.executable, "-c", code], cwd=".").output))
    """
    said = subprocess.check_output([sys.executable, "-c", dedent(script)], cwd=tmp_path, text=True)
    assert "UDP only where users may create a network namespace" in said


@pytest.mark.usefixtures("landlock")
def test_a_grant_opens_one_port(confined, service):
    with socket.create_server(("127.0.0.1", 0)) as other:
        code = f"""
        socket.create_connection(("127.0.0.1", {service}))
        print("connected")
        socket.create_connection({other.getsockname()})
        """
        assert confined(code, ports=(service,)).split() == ["connected", "EACCES"]


def test_another_program_s_unix_socket_takes_both_grants(confined):
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.create_server(path := f"{folder}/s", family=socket.AF_UNIX),
    ):
        code = f"socket.socket(socket.AF_UNIX).connect({path!r}); print('connected')"
        assert confined(code, sockets=True) == confined(code, write=(folder,)) == "EACCES"
        assert confined(code, sockets=True, write=(folder,)) == "connected"


@pytest.mark.usefixtures("landlock")
def test_multiprocessing_works_with_every_start_method(confined):
    code = """
    import multiprocessing
    from multiprocessing.shared_memory import SharedMemory

    def fill(name, total):
        memory = SharedMemory(name)
        memory.buf[0] += 1
        with total.get_lock():
            total.value += 1

    if __name__ == "__main__":
        memory = SharedMemory("counts", create=True, size=1)
        for method in ("fork", "spawn", "forkserver"):
            context = multiprocessing.get_context(method)
            process = context.Process(target=fill, args=["counts", total := context.Value("i")])
            process.start()
            process.join()
            print(total.value, memory.buf[0])
        with multiprocessing.get_context("fork").Manager() as manager:
            print(manager.list([7])[0])
        memory.unlink()
    """
    assert confined(code).splitlines() == ["1 1", "1 2", "1 3", "7"]


def test_the_machine_s_shared_memory_is_out_of_reach(confined):
    memory = SharedMemory(create=True, size=1)
    path = f"/dev/shm/{memory.name}"
    try:
        assert confined(f"os.open({path!r}, os.O_RDWR | os.O_NOFOLLOW)") == "ENOENT"
        assert confined(f"os.unlink({path!r})") == "ENOENT"
        assert confined(f"open({path!r})") == "EACCES"
        assert (
            confined(f"os.unlink({memory.name!r}, dir_fd=os.open('/dev/shm', os.O_PATH))")
            == "EACCES"
        )
    finally:
        memory.unlink()


def test_a_signal_never_makes_fork_fail(confined):
    code = """
    import signal
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, 1e-4, 1e-4)
    for _ in range(100):
        os.waitpid(os.fork() or os._exit(0), 0)
    signal.setitimer(signal.ITIMER_REAL, 0)
    print(subprocess.call("for i in `seq 30`; do : | : | :; done", shell=True))
    """
    assert confined(code) == "0"


@pytest.mark.usefixtures("landlock")
def test_only_its_own_terminals_can_be_used(confined):
    first, second = os.openpty()
    code = f"""
    import pty
    child, terminal = pty.fork()
    if child == 0:
        os.execvp("sh", ["sh", "-c", "test -t 0 && echo own > /dev/tty"])
    print(os.read(terminal, 3).decode())
    open({os.ttyname(second)!r}, "w")
    """
    try:
        assert confined(code).split() == ["own", "EACCES"]
    finally:
        os.close(first)
        os.close(second)
