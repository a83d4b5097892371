import llvmlite.binding as llvm
import numba
import numpy as np
import pytest
from llvmlite import ir

from svm_core.compiled.byte_lanes import emit_look_up, look_up
from svm_core.compiled.lanes import binary, lane_count, load, store

portable_look_up = binary(lambda builder, dtype, table, places: emit_look_up(builder, table, places, 16, None))


@pytest.mark.parametrize("operation", [look_up, portable_look_up])
def test_look_up_reads_the_table_and_zeroes_high_places(operation):
    @numba.njit
    def run(table, places, out):
        store(out, 0, operation(load(table, 0), load(places, 0)))

    lanes = lane_count(np.uint8)
    table = np.resize(np.arange(100, 116, dtype=np.uint8), lanes)
    places, out = np.resize(np.array([3, 15, 128, 0, 230, 7, 255], np.uint8), lanes), np.empty(lanes, np.uint8)
    run(table, places, out)
    np.testing.assert_array_equal(out, np.where(places < 16, places + 100, 0))


@pytest.mark.parametrize(
    ("triple", "features", "size", "instruction", "expected"),
    [
        ("aarch64-unknown-linux-gnu", "+neon", 16, "llvm.aarch64.neon.tbl1.v16i8", "tbl"),
        ("x86_64-unknown-linux-gnu", "+avx512bw", 64, "llvm.x86.avx512.pshuf.b.512", "vpshufb"),
    ],
)
def test_look_up_compiles_for_other_machines(triple, features, size, instruction, expected):
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    module, vector = ir.Module(), ir.VectorType(ir.IntType(8), size)
    function = ir.Function(module, ir.FunctionType(vector, [vector] * 2), "f")
    builder = ir.IRBuilder(function.append_basic_block())
    builder.ret(emit_look_up(builder, *function.args, size, instruction))
    try:
        machine = llvm.Target.from_triple(triple).create_target_machine(features=features)
    except RuntimeError:
        pytest.skip(f"this llvmlite cannot compile for {triple}")
    assert expected in machine.emit_assembly(llvm.parse_assembly(str(module)))
