"""Real ONNX models, small enough that a test knows their answer."""

from uuid import uuid4

import onnx
from onnx import TensorProto, helper

ANY_SIZE = (1, 3, "height", "width")


def write_model(folder, nodes, shape, pixel_type=TensorProto.FLOAT, score_type=None):
    """What no node takes as its input is an output."""
    taken = {name for node in nodes for name in node.input}
    outputs = [name for node in nodes for name in node.output if name not in taken]
    graph = helper.make_graph(
        nodes,
        "segmenter",
        [helper.make_tensor_value_info("image", pixel_type, shape)],
        [helper.make_tensor_value_info(name, score_type or pixel_type, None) for name in outputs],
    )
    path = folder / f"{uuid4().hex}.onnx"
    opsets = [helper.make_opsetid("", 13)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
    return path


def echo_model(folder, shape=ANY_SIZE, pixel_type=TensorProto.FLOAT):
    """Its scores are its input, so its classes are red, green and blue."""
    echo = helper.make_node("Identity", ["image"], ["scores"])
    return write_model(folder, [echo], shape, pixel_type)


def labelling_model(folder, shape=ANY_SIZE):
    """Labels each pixel with its strongest channel."""
    strongest = helper.make_node("ArgMax", ["image"], ["scores"], axis=1, keepdims=0)
    return write_model(folder, [strongest], shape, score_type=TensorProto.INT64)


def two_output_model(folder):
    """`scores` is its input, and `negative` is minus that."""
    steps = ("Identity", "scores"), ("Neg", "negative")
    nodes = [helper.make_node(kind, ["image"], [name]) for kind, name in steps]
    return write_model(folder, nodes, ANY_SIZE)
