"""numba pipelines that know two things about a driver's arrays which numba cannot."""

from __future__ import annotations

from types import FunctionType

from llvmlite.binding import ModuleRef, parse_assembly
from numba.core import ir, types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, CompileResult, DefaultPassBuilder, StateDict
from numba.core.compiler_machinery import FunctionPass, PassManager, register_pass
from numba.core.errors import NumbaError
from numba.core.typed_passes import NopythonTypeInference


@register_pass(mutates_CFG=True, analysis_only=False)
class Inference(NopythonTypeInference):  # type: ignore[misc]
    _name = "mixwell_type_inference"

    def run_pass(self, state: StateDict) -> object:
        target = state.targetctx
        state.targetctx = target.subtarget(enable_nrt=True)
        try:
            return super().run_pass(state)
        finally:
            state.targetctx = target


@register_pass(mutates_CFG=False, analysis_only=False)
class CountingFromTheStart(FunctionPass):  # type: ignore[misc]
    """Code that sets `INDEXES_SAFELY` computes no negative position, so none is tested for."""

    _name = "mixwell_counting_from_the_start"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: StateDict) -> bool:
        for use, signature in list(state.calltypes.items()):
            if not (isinstance(use, ir.SetItem) or getattr(use, "op", None) == "getitem"):
                continue
            table, position, *stored = signature.args
            if isinstance(table, types.Array) and isinstance(position, types.Integer):
                del state.calltypes[use]
                state.calltypes[use] = signature.replace(args=(table, types.uintp, *stored))
        return True


class Allocates(Exception):
    """The code allocates. After an error of numba's own, it would try again at each level."""


class _ForLinking(JITCodeLibrary):  # type: ignore[misc]
    """A helper's code, which runs only as part of a driver, and is optimised and assembled there.

    numba would do both for the helper, and again for each of its callers.
    """

    def _optimize_functions(self, module: ModuleRef) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        """Only the cells for numba's environments are loaded, as it goes on to fill them."""
        self._finalized = True
        names = [cell.name for cell in self._get_module_for_linking().global_variables]
        cells = [f'@"{name}" = common global ptr null' for name in names if "NumbaEnv" in name]
        empty = str(self._codegen._create_empty_module(self.name))
        self._final_module = parse_assembly("\n".join([empty, *cells]))
        super()._finalize_final_module()


class Borrowing(CompilerBase):  # type: ignore[misc]
    """Lets a helper return a view of an array, such as a vertex's neighbours.

    Without reference counts numba refuses that, lest the array be a new one. But such code cannot
    allocate, so every array in it is borrowed from the driver's caller, and outlives the call.
    """

    def compile_extra(self, function: FunctionType) -> CompileResult:
        self.state.library = _ForLinking(self.state.targetctx.codegen(), function.__qualname__)
        self.state.flags.no_cfunc_wrapper = True
        try:
            return super().compile_extra(function)
        except NumbaError as error:
            if not self.state.flags.nrt and "NRT required" in str(error):
                raise Allocates from error
            raise

    def define_pipelines(self) -> list[PassManager]:
        manager = DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.passes = [
            (Inference if step is NopythonTypeInference else step, text)
            for step, text in manager.passes
        ]
        manager.finalize()
        return [manager]


class Separate(CompilerBase):  # type: ignore[misc]
    """The pipeline for a driver, none of whose arrays that are written to overlaps another.

    Otherwise each write to the state might have changed the generator, which could then not stay
    in registers.
    """

    def define_pipelines(self) -> list[PassManager]:
        self.state.flags.noalias = True
        return [DefaultPassBuilder.define_nopython_pipeline(self.state)]


class Unchecked(Borrowing):
    """The pipeline for the code of modules that set `INDEXES_SAFELY`."""

    def define_pipelines(self) -> list[PassManager]:
        (manager,) = super().define_pipelines()
        manager.add_pass_after(CountingFromTheStart, Inference)
        manager.finalize()
        return [manager]
