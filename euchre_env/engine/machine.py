"""Single machine operations that Numba has no name for."""

from typing import TYPE_CHECKING, Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from euchre_env.engine.compiled import Array

if TYPE_CHECKING:

    def count(bits: int) -> int: ...
    def lowest(bits: int) -> int: ...
    def highest(bits: int) -> int: ...
    def copy_record(target: object, source: object) -> None: ...
    def zero_record(record: object, size: int) -> None: ...
    def store_word(row: Array, start: int, word: int) -> None: ...

else:
    _FALSE = ir.IntType(1)(0)

    @intrinsic
    def count(_: Any, bits: Any) -> Any:
        """How many bits are set."""
        return types.int64(types.int64), lambda context, builder, signature, args: builder.ctpop(args[0])

    @intrinsic
    def lowest(_: Any, bits: Any) -> Any:
        """The index of the lowest set bit, or 64."""
        return types.int64(types.int64), lambda context, builder, signature, args: builder.cttz(args[0], _FALSE)

    @intrinsic
    def highest(_: Any, bits: Any) -> Any:
        """The index of the highest set bit, or -1."""

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.sub(args[0].type(63), builder.ctlz(args[0], _FALSE))

        return types.int64(types.int64), generate

    @intrinsic
    def copy_record(_: Any, target: Any, source: Any) -> Any:
        """Overwrite a record with another of its type."""

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            cgutils.raw_memcpy(builder, args[0], args[1], cgutils.intp_t(target.size), 1)

        return types.none(target, target), generate

    @intrinsic
    def zero_record(_: Any, record: Any, size: Any) -> Any:
        """Zero the first ``size`` bytes of a record."""

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            cgutils.memset(builder, args[0], args[1], 0)

        return types.none(record, types.intp), generate

    @intrinsic
    def store_word(_: Any, row: Any, start: Any, word: Any) -> Any:
        """Write eight bytes of a contiguous row at once, wherever they start."""

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            array, index, value = context.make_array(row)(context, builder, args[0]), args[1], args[2]
            if context.enable_boundscheck:
                for end in (index, builder.add(index, index.type(7))):
                    cgutils.do_boundscheck(context, builder, end, array.nitems)
            builder.store(value, builder.bitcast(builder.gep(array.data, [index]), value.type.as_pointer()), align=1)

        return types.none(row, types.int64, types.int64), generate
