from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

_SOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


def reply(address, path, headers):
    connection = HTTPConnection(urlsplit(address).netloc, timeout=180)
    connection.request("GET", path, headers=headers)
    answer = connection.getresponse()
    connection.close()
    return answer


@pytest.mark.parametrize(("path", "headers", "welcome"), [("/", {}, 200), ("/websocket/", _SOCKET, 101)])
def test_only_the_apps_own_page_is_answered(address, path, headers, welcome):
    assert reply(address, path, headers | {"Origin": address.rstrip("/")}).status == welcome
    strangers = [
        {"Origin": "http://site.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Host": "site.example", "Origin": "http://site.example"},
        {"Host": "localhost.site.example"},
    ]
    assert {reply(address, path, headers | each).status for each in strangers} == {403}


def test_the_page_cannot_be_framed_and_files_need_a_tab(address):
    assert "frame-ancestors 'none'" in reply(address, "/", {}).headers["Content-Security-Policy"]
    assert reply(address, "/files/unknown?key=data/table.csv", {}).status == 404


def test_a_port_in_use_is_named(address, command):
    ran = command("app", "--no-browser", "--port", port := urlsplit(address).port)
    assert ran.code == 2 and f"Port {port} is in use" in ran.err
