from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bgsub_app.urls import redact, with_escaped_password


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("rtsp://admin:hunter2@cam:554/a", "rtsp://admin:***@cam:554/a"),
        ("rtsp://me@home.test:p@ss/w#rd?: x@cam/a", "rtsp://me@home.test:***@cam/a"),
        ("rtsp://:p%40ss@[::1]:554/a", "rtsp://:***@[::1]:554/a"),
        ("cannot open 'http://a:b@cam/v': refused", "cannot open 'http://a:***@cam/v': refused"),
        ("http://cam/v.cgi?user=a&pwd=b%20c&size=2", "http://cam/v.cgi?user=a&pwd=***&size=2"),
        ("http://cam/v?loginuse=a&loginpas=b", "http://cam/v?loginuse=a&loginpas=***"),
        ("http://cam/v?access_token=b&API_KEY=c", "http://cam/v?access_token=***&API_KEY=***"),
        ("rtsp://cam/user=a_password=b_channel=1.sdp", "rtsp://cam/user=a_password=***"),
        ("http://cam/v?pwd=***: refused", "http://cam/v?pwd=***: refused"),
        ("rtsp:/admin:hunter2@cam/a", "rtsp:/admin:***@cam/a"),
        ("rtsp//admin:hunter2@10.0.0.2/a", "rtsp//admin:***@10.0.0.2/a"),
        ("admin:hunter2@10.0.0.2/a?pwd=b", "admin:***@10.0.0.2/a?pwd=***"),
    ],
)
def test_secrets_are_hidden(text, shown):
    assert redact(text) == redact(shown) == shown


@pytest.mark.parametrize(
    "text",
    ["rtsp://cam:554/a?channel=1", "rtsp://admin@cam:554/a", r"C:\clips\key=1 a@2x.mp4", "cam1:a@2x.mp4"],
)
def test_other_text_is_left_alone(text):
    assert redact(text) == text


@given(st.text("a1 @:/\\?#&=+[]'é日", min_size=1).map("x{}".format))
def test_any_password_is_hidden_and_reaches_the_camera(password):
    url = f"rtsp://admin:{password}@cam:554/a"
    assert redact(url) == "rtsp://admin:***@cam:554/a"
    escaped = with_escaped_password(url)
    assert (unquote(urlsplit(escaped).password), urlsplit(escaped).hostname) == (password, "cam")
    assert with_escaped_password(escaped) == escaped


def test_a_port_is_no_password():
    assert with_escaped_password("http://cam:81/v?user=a@b.test") == "http://cam:81/v?user=a@b.test"
