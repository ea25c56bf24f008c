"""Single machine operations that Numba has no name for."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from euchre_env.util.types import Array

A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")

if TYPE_CHECKING:

    def count(bits: int) -> int: ...
    def lowest(bits: int) -> int: ...
    def highest(bits: int) -> int: ...
    def either(condition: bool, first: int, second: int) -> int: ...
    def copy_record(target: object, source: object) -> None: ...
    def zero_record(record: object, size: int) -> None: ...
    def zero_array(array: Array) -> None: ...
    def prefetch(record: object, ahead: int) -> None: ...
    def store_word(row: Array, start: int, word: int) -> None: ...
    def spread(row: Array, start: int, size: int, bits: int, picks: int) -> None: ...

else:
    _FALSE = ir.IntType(1)(0)
    _VOID = ir.VoidType()
    _VECTOR, _CACHE_LINE = 16, 64  # bytes

    def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
        kind = ir.FunctionType(result, [value.type for value in values])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)

    def _store(context: Any, builder: Any, row: Any, args: Any, value: Any, size: int) -> None:
        """``args`` start with a row of bytes, and the place in it."""
        array, start = context.make_array(row)(context, builder, args[0]), args[1]
        if context.enable_boundscheck:
            for end in (start, builder.add(start, start.type(size - 1))):
                cgutils.do_boundscheck(context, builder, end, array.nitems)
        builder.store(value, builder.bitcast(builder.gep(array.data, [start]), value.type.as_pointer()), align=1)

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
    def either(_: Any, condition: Any, first: Any, second: Any) -> Any:
        """``first if condition else second`` with no branch, for conditions that a processor cannot predict."""
        signature = types.int64(types.boolean, types.int64, types.int64)
        return signature, lambda context, builder, signature, args: builder.select(*args)

    @intrinsic
    def copy_record(_: Any, target: Any, source: Any) -> Any:
        """Overwrite a record with another of its type."""

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            # A call to the library's memcpy would keep the loop around it from holding constants in registers.
            pointers = [builder.bitcast(record, cgutils.voidptr_t) for record in args]
            _call(builder, "llvm.memcpy.inline.p0.p0.i64", _VOID, *pointers, cgutils.intp_t(target.size), _FALSE)

        return types.none(target, target), generate

    @intrinsic
    def zero_record(_: Any, record: Any, size: Any) -> Any:
        """Zero the first ``size`` bytes of a record."""

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            cgutils.memset(builder, args[0], args[1], 0)

        return types.none(record, types.intp), generate

    @intrinsic
    def zero_array(_: Any, array: Any) -> Any:
        """Zero a contiguous array."""

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            items = context.make_array(array)(context, builder, args[0])
            cgutils.memset(builder, items.data, builder.mul(items.nitems, items.itemsize), 0)

        return (types.none(array), generate) if array.layout == "C" else None

    @intrinsic
    def prefetch(_: Any, record: Any, ahead: Any) -> Any:
        """Start bringing a later record of the same array into the cache. It need not exist."""

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            hints = [cgutils.int32_t(hint) for hint in (1, 3, 1)]  # for writing, into the nearest cache, as data
            distance = builder.mul(args[1], args[1].type(record.size))
            later = builder.gep(builder.bitcast(args[0], cgutils.voidptr_t), [distance])
            for offset in range(0, record.size, _CACHE_LINE):
                _call(builder, "llvm.prefetch.p0", _VOID, builder.gep(later, [cgutils.intp_t(offset)]), *hints)

        return types.none(record, types.intp), generate

    @intrinsic
    def store_word(_: Any, row: Any, start: Any, word: Any) -> Any:
        """Write eight bytes of a contiguous row at once, wherever they start."""
        signature = types.none(row, types.int64, types.int64)
        return signature, lambda context, builder, signature, args: _store(context, builder, row, args, args[2], 8)

    @intrinsic(prefer_literal=True)
    def spread(_: Any, row: Any, start: Any, size: Any, bits: Any, picks: Any) -> Any:
        """Write ``size`` bits, a literal multiple of 8, one to a byte of a contiguous row.

        Each eight are taken in the order of ``picks``, whose bytes have one bit each. LLVM turns
        this into three vector instructions for every 16 bytes.
        """
        if not isinstance(size, types.IntegerLiteral):
            return None

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            def bytes_of(word: Any, chosen: list[int]) -> Any:
                vector = builder.bitcast(word, ir.VectorType(cgutils.int8_t, 8))
                return builder.shuffle_vector(vector, vector, ir.VectorType(cgutils.int32_t, len(chosen))(chosen))

            for done in range(0, size.literal_value, _VECTOR):  # LLVM may take a longer vector apart byte by byte
                places = range(done, min(done + _VECTOR, size.literal_value))
                eights = bytes_of(args[3], [place // 8 for place in places])
                wanted = bytes_of(args[4], [place % 8 for place in places])
                # A subtraction that stops at zero takes each wanted bit down to 1.
                picked, less = builder.and_(eights, wanted), builder.sub(wanted, wanted.type(1))
                ones = _call(builder, f"llvm.usub.sat.v{len(places)}i8", wanted.type, picked, less)
                _store(context, builder, row, (args[0], builder.add(args[1], args[1].type(done))), ones, len(places))

        return types.none(row, types.int64, size, types.int64, types.int64), generate


def call_each(functions: Sequence[Callable[[A, B, C], int]]) -> Callable[[A, B, C], tuple[int, ...]]:
    """Make a compiled function that calls each of some compiled ``functions``, and returns a tuple of their results.

    Numba cannot compile a loop over functions, so this writes out the calls one after another.
    """

    def typed(typing: Any, first: Any, second: Any, third: Any) -> Any:
        kinds = [typing.resolve_value_type(function) for function in functions]
        calls = [(kind, kind.get_call_type(typing, (first, second, third), {})) for kind in kinds]

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            results = [context.get_function(kind, call)(builder, args) for kind, call in calls]
            return context.make_tuple(builder, signature.return_type, results)

        return types.UniTuple(types.int64, len(functions))(first, second, third), generate

    return cast(Callable[[A, B, C], tuple[int, ...]], intrinsic(typed))
