"""Low-level operations that Numba does not offer, such as counting bits. Only compiled code can call them.

Numba compiles Python to LLVM IR, a portable assembly language, which LLVM turns into machine code. An *intrinsic* is
a function whose IR we write ourselves. The stubs under ``TYPE_CHECKING`` show what each one does and how to call it,
which is all that a caller needs. The real definitions follow them.

Numba runs an ``@intrinsic`` definition while it compiles a caller. The definition gets a typing context (``_``,
unused) and the *types* of the arguments. It returns None to reject those types, or else a pair:

* the signature, written ``result_type(*argument_types)``;
* a function ``generate(context, builder, signature, args)`` that emits the IR. ``builder`` appends instructions, and
  ``args`` holds the IR values of the arguments, in order. A record's value is a pointer to its bytes.

``builder.gep`` adds an offset to a pointer, and ``builder.bitcast`` treats the same bits as another type.
"""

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


def call_llvm(builder: Any, name: str, result: Any, *values: Any) -> Any:
    """Emit a call to LLVM's built-in function ``name``, which takes ``values`` and returns the type ``result``."""
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


if TYPE_CHECKING:

    def count(bits: int) -> int:
        """Return the number of set bits."""

    def lowest(bits: int) -> int:
        """Return the index of the lowest set bit, or 64 if none is set."""

    def highest(bits: int) -> int:
        """Return the index of the highest set bit, or -1 if none is set."""

    def either(condition: bool, first: int, second: int) -> int:
        """Return ``first if condition else second``, without a branch.

        This is faster than an ``if`` when the processor cannot predict the condition, as when it depends on the
        cards.
        """

    def copy_record(target: object, source: object) -> None:
        """Overwrite the record ``target`` with ``source``, which has the same dtype."""

    def zero_record(record: object, size: int) -> None:
        """Set the first ``size`` bytes of a record to zero."""

    def zero_array(array: Array) -> None:
        """Set every element of a C-contiguous array to zero."""

    def prefetch(record: object, ahead: int) -> None:
        """Ask the processor to start loading into its cache the record ``ahead`` places later in the same array.

        This is only a hint, so it is safe even when that place is past the end of the array.
        """

    def store_word(row: Array, start: int, word: int) -> None:
        """Write the eight bytes of ``word`` to a contiguous row of bytes, from any index ``start``."""

    def spread(row: Array, start: int, size: int, bits: int, bit_order: int) -> None:
        """Write the low ``size`` bits of ``bits`` to a contiguous row of bytes from ``start`` on, each as a 0 or a 1.

        ``size`` must be a multiple of 8, and a constant in the source. ``bit_order`` reorders each group of eight
        bits: its byte ``i`` has one bit set, which chooses the bit of the group that is written in position ``i``.
        """

else:
    _FALSE = ir.IntType(1)(0)
    _VOID = ir.VoidType()
    _VECTOR, _CACHE_LINE = 16, 64  # the sizes in bytes of a vector register and of a line of the processor's cache

    def _store(context: Any, builder: Any, row: Any, args: Any, value: Any, size: int) -> None:
        """Emit an unaligned store of ``value``, which is ``size`` bytes long, into an array of bytes.

        ``row`` is the array's Numba type, ``args[0]`` is the array and ``args[1]`` is the index to store at. Bounds
        are checked only if Numba's own checks are on, as with NUMBA_BOUNDSCHECK=1.
        """
        array, start = context.make_array(row)(context, builder, args[0]), args[1]
        if context.enable_boundscheck:
            for end in (start, builder.add(start, start.type(size - 1))):
                cgutils.do_boundscheck(context, builder, end, array.nitems)
        builder.store(value, builder.bitcast(builder.gep(array.data, [start]), value.type.as_pointer()), align=1)

    @intrinsic
    def count(_: Any, bits: Any) -> Any:
        """Emit LLVM's ``ctpop`` (population count)."""
        return types.int64(types.int64), lambda context, builder, signature, args: builder.ctpop(args[0])

    @intrinsic
    def lowest(_: Any, bits: Any) -> Any:
        """Emit LLVM's ``cttz`` (count trailing zeros). ``_FALSE`` asks for a defined result when no bit is set."""
        return types.int64(types.int64), lambda context, builder, signature, args: builder.cttz(args[0], _FALSE)

    @intrinsic
    def highest(_: Any, bits: Any) -> Any:
        """Emit 63 minus LLVM's ``ctlz`` (count leading zeros)."""

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.sub(args[0].type(63), builder.ctlz(args[0], _FALSE))

        return types.int64(types.int64), generate

    @intrinsic
    def either(_: Any, condition: Any, first: Any, second: Any) -> Any:
        """Emit LLVM's ``select``."""
        signature = types.int64(types.boolean, types.int64, types.int64)
        return signature, lambda context, builder, signature, args: builder.select(*args)

    @intrinsic
    def copy_record(_: Any, target: Any, source: Any) -> Any:
        """Emit a copy of the record's bytes as inline instructions."""

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            # A call to the C library's memcpy may overwrite registers, so the loop around it could not keep its
            # constants in them. The inline form makes no call.
            pointers = [builder.bitcast(record, cgutils.voidptr_t) for record in args]
            call_llvm(builder, "llvm.memcpy.inline.p0.p0.i64", _VOID, *pointers, cgutils.intp_t(target.size), _FALSE)

        return types.none(target, target), generate

    @intrinsic
    def zero_record(_: Any, record: Any, size: Any) -> Any:
        """Emit a ``memset`` of the record's first bytes."""

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            cgutils.memset(builder, args[0], args[1], 0)

        return types.none(record, types.intp), generate

    @intrinsic
    def zero_array(_: Any, array: Any) -> Any:
        """Emit a ``memset`` of the array's data. An array that is not C-contiguous is rejected."""

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            items = context.make_array(array)(context, builder, args[0])
            cgutils.memset(builder, items.data, builder.mul(items.nitems, items.itemsize), 0)

        return (types.none(array), generate) if array.layout == "C" else None

    @intrinsic
    def prefetch(_: Any, record: Any, ahead: Any) -> Any:
        """Emit LLVM's ``prefetch`` for each cache line of the later record."""

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            hints = [cgutils.int32_t(hint) for hint in (1, 3, 1)]  # to be written; into the nearest cache; data
            distance = builder.mul(args[1], args[1].type(record.size))
            later = builder.gep(builder.bitcast(args[0], cgutils.voidptr_t), [distance])
            for offset in range(0, record.size, _CACHE_LINE):
                call_llvm(builder, "llvm.prefetch.p0", _VOID, builder.gep(later, [cgutils.intp_t(offset)]), *hints)

        return types.none(record, types.intp), generate

    @intrinsic
    def store_word(_: Any, row: Any, start: Any, word: Any) -> Any:
        """Emit one unaligned 8-byte store."""
        signature = types.none(row, types.int64, types.int64)
        return signature, lambda context, builder, signature, args: _store(context, builder, row, args, args[2], 8)

    @intrinsic(prefer_literal=True)
    def spread(_: Any, row: Any, start: Any, size: Any, bits: Any, bit_order: Any) -> Any:
        """Emit vector instructions that work on 16 bytes at a time. LLVM needs three for every 16 bytes.

        Each byte of ``bits`` is repeated eight times. Each copy is ANDed with its own one-bit mask from
        ``bit_order``, which leaves either 0 or the mask. The results that are not 0 are then reduced to 1.
        """
        if not isinstance(size, types.IntegerLiteral):
            return None

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            def bytes_of(word: Any, chosen: list[int]) -> Any:
                """Return the vector whose byte ``i`` is byte ``chosen[i]`` of a 64-bit integer."""
                vector = builder.bitcast(word, ir.VectorType(cgutils.int8_t, 8))
                return builder.shuffle_vector(vector, vector, ir.VectorType(cgutils.int32_t, len(chosen))(chosen))

            # One register at a time: given a longer vector, LLVM may fall back to slow code that handles single bytes.
            for done in range(0, size.literal_value, _VECTOR):
                places = range(done, min(done + _VECTOR, size.literal_value))
                source_bytes = bytes_of(args[3], [place // 8 for place in places])
                masks = bytes_of(args[4], [place % 8 for place in places])
                # Subtract `mask - 1`, saturating at zero (`usub.sat`): the mask becomes 1, and 0 stays 0.
                picked, masks_less_one = builder.and_(source_bytes, masks), builder.sub(masks, masks.type(1))
                ones = call_llvm(builder, f"llvm.usub.sat.v{len(places)}i8", masks.type, picked, masks_less_one)
                _store(context, builder, row, (args[0], builder.add(args[1], args[1].type(done))), ones, len(places))

        return types.none(row, types.int64, size, types.int64, types.int64), generate


def call_each(functions: Sequence[Callable[[A, B, C], int]]) -> Callable[[A, B, C], tuple[int, ...]]:
    """Return an intrinsic that passes its three arguments to each of ``functions``, and returns a tuple of the results.

    Each function is a `rule` that returns an int. Numba cannot compile a loop over a list of different functions, so
    this emits the calls one after another.
    """

    def typed(typing: Any, first: Any, second: Any, third: Any) -> Any:
        # Look up each function's Numba type, and then its signature for these types of argument.
        kinds = [typing.resolve_value_type(function) for function in functions]
        calls = [(kind, kind.get_call_type(typing, (first, second, third), {})) for kind in kinds]

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            results = [context.get_function(kind, call)(builder, args) for kind, call in calls]
            return context.make_tuple(builder, signature.return_type, results)

        return types.UniTuple(types.int64, len(functions))(first, second, third), generate

    return cast(Callable[[A, B, C], tuple[int, ...]], intrinsic(typed))
