"""A figure with controls, in a real kernel that is driven as a front end would drive it."""

import pytest
from jupyter_client.manager import run_kernel

from copolylib.errors import InputError
from copolylib.study import widgets

CELL = """
from copolylib.study import Study, StudyParameters, plots, widgets

def draw_line(line_slope=2, color="red"):
    figure, (axis,) = plots.make_panels(1)
    axis.plot([0, line_slope], color=color)
    return figure

study = Study("demo", StudyParameters(profile="smoke"))
widgets.show_interactive_figure(study, draw_line, "line", "A line.", None, line_slope=(0, 9, 1))
"""
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with run_kernel(cwd=tmp_path_factory.mktemp("kernel"), startup_timeout=300) as kernel_client:
        yield kernel_client


def collect_messages(client, request_id):
    """Return the output messages until the kernel has handled the request."""
    messages = []
    while True:
        message = client.get_iopub_msg(timeout=300)
        assert message["msg_type"] != "error", message["content"]
        messages.append(message)
        is_idle = message["content"].get("execution_state") == "idle"
        if is_idle and message["parent_header"].get("msg_id") == request_id:
            return messages


def select_contents(messages, message_type):
    return [message["content"] for message in messages if message["msg_type"] == message_type]


def test_batch_run_shows_only_image_and_caption(client):
    messages = collect_messages(client, client.execute(CELL, allow_stdin=False))
    image, caption = select_contents(messages, "display_data")
    assert "image/png" in image["data"]
    assert "A line." in caption["data"]["text/html"]
    assert select_contents(messages, "comm_open") == []


def test_moving_slider_replaces_image(client):
    messages = collect_messages(client, client.execute(CELL, allow_stdin=True))
    controls, image, _ = select_contents(messages, "display_data")
    assert WIDGET_VIEW in controls["data"]
    (slider,) = (
        content
        for content in select_contents(messages, "comm_open")
        if content["data"]["state"]["_model_name"] == "IntSliderModel"
    )
    states = [content["data"]["state"] for content in select_contents(messages, "comm_msg")]
    assert {"value": 2} in states

    update = {"method": "update", "state": {"value": 7}}
    request = client.session.msg("comm_msg", {"comm_id": slider["comm_id"], "data": update})
    client.shell_channel.send(request)
    (redrawn,) = select_contents(collect_messages(client, request["msg_id"]), "update_display_data")
    assert redrawn["transient"]["display_id"] == image["transient"]["display_id"]
    assert redrawn["data"]["image/png"] != image["data"]["image/png"]


def test_control_that_is_no_parameter_is_rejected():
    with pytest.raises(InputError, match=r"parameters of draw; got \['slop'\]"):
        widgets.show_interactive_figure(None, lambda slope=1: None, "line", "", None, slop=(0, 9))
