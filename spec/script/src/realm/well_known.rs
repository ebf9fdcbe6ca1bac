//! The intrinsic objects, well-known symbols and common names. Each has a fixed address, and so is a constant.

use crate::heap::{Cell, Heap, Symbol};
use crate::object::{Kind, Object};

macro_rules! well_known {
    (objects: $($object:ident)*; symbols: $($symbol:ident = $description:literal)*; names: $($name:ident = $text:literal)*;) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Address { $($object,)* $($symbol,)* $($name,)* }

        /// The standard's `%Intrinsics%`.
        pub mod intrinsics {
            use crate::Ref;
            $(pub const $object: Ref = Ref(super::Address::$object as u32);)*
        }

        /// Property keys: the well-known symbols, and the names that are used too often to look up each time.
        pub mod names {
            use crate::{Key, Ref};
            $(pub const $symbol: Key = Key::Symbol(Ref(super::Address::$symbol as u32));)*
            $(pub const $name: Key = Key::Name(Ref(super::Address::$name as u32));)*

            /// Each well-known symbol, by its name as a property of `Symbol`.
            pub(crate) const SYMBOLS: &[(&str, Key)] = &[$(($description, $symbol)),*];
        }

        /// Fills an empty heap's first addresses. Each intrinsic starts as a plain object, for its owner to complete.
        pub(crate) fn reserve(heap: &mut Heap) {
            for object in [$(intrinsics::$object),*] {
                let prototype = (object != intrinsics::OBJECT_PROTOTYPE).then_some(intrinsics::OBJECT_PROTOTYPE);
                heap.allocate(Cell::Object(Object::new(prototype, Kind::Ordinary)));
            }
            for (name, _) in names::SYMBOLS {
                heap.allocate(Cell::Symbol(Symbol { description: Some(format!("Symbol.{name}").into()) }));
            }
            for name in [$($text),*] {
                heap.intern(&name.into());
            }
        }
    };
}

well_known! {
    objects:
        GLOBAL OBJECT_PROTOTYPE FUNCTION_PROTOTYPE ARRAY ARRAY_PROTOTYPE ARRAY_VALUES ARRAY_ITERATOR_PROTOTYPE
        BOOLEAN_PROTOTYPE NUMBER_PROTOTYPE STRING_PROTOTYPE STRING_ITERATOR_PROTOTYPE SYMBOL_PROTOTYPE SYMBOL_REGISTRY
        BIG_INT_PROTOTYPE ERROR_PROTOTYPE AGGREGATE_ERROR_PROTOTYPE EVAL_ERROR_PROTOTYPE RANGE_ERROR_PROTOTYPE
        REFERENCE_ERROR_PROTOTYPE SYNTAX_ERROR_PROTOTYPE TYPE_ERROR_PROTOTYPE URI_ERROR_PROTOTYPE THROW_TYPE_ERROR
        ITERATOR ITERATOR_PROTOTYPE ITERATOR_HELPER_PROTOTYPE WRAP_FOR_VALID_ITERATOR_PROTOTYPE
        ASYNC_ITERATOR_PROTOTYPE ASYNC_FROM_SYNC_ITERATOR_PROTOTYPE GENERATOR_FUNCTION_PROTOTYPE GENERATOR_PROTOTYPE
        ASYNC_FUNCTION_PROTOTYPE ASYNC_GENERATOR_FUNCTION_PROTOTYPE ASYNC_GENERATOR_PROTOTYPE PROMISE
        PROMISE_PROTOTYPE MAP_PROTOTYPE MAP_ITERATOR_PROTOTYPE SET_PROTOTYPE SET_ITERATOR_PROTOTYPE WEAK_MAP_PROTOTYPE
        WEAK_SET_PROTOTYPE WEAK_REF_PROTOTYPE REG_EXP REG_EXP_PROTOTYPE REG_EXP_STRING_ITERATOR_PROTOTYPE
        ARRAY_ITERATOR_NEXT MAP_ITERATOR_NEXT SET_ITERATOR_NEXT DATE_PROTOTYPE ARRAY_BUFFER_PROTOTYPE
        INT8_ARRAY INT8_ARRAY_PROTOTYPE UINT8_ARRAY UINT8_ARRAY_PROTOTYPE UINT8_CLAMPED_ARRAY
        UINT8_CLAMPED_ARRAY_PROTOTYPE INT16_ARRAY INT16_ARRAY_PROTOTYPE UINT16_ARRAY UINT16_ARRAY_PROTOTYPE INT32_ARRAY
        INT32_ARRAY_PROTOTYPE UINT32_ARRAY UINT32_ARRAY_PROTOTYPE FLOAT32_ARRAY FLOAT32_ARRAY_PROTOTYPE FLOAT64_ARRAY
        FLOAT64_ARRAY_PROTOTYPE FLOAT16_ARRAY FLOAT16_ARRAY_PROTOTYPE BIG_INT64_ARRAY BIG_INT64_ARRAY_PROTOTYPE
        BIG_UINT64_ARRAY BIG_UINT64_ARRAY_PROTOTYPE SUPPRESSED_ERROR_PROTOTYPE DISPOSABLE_STACK_PROTOTYPE ASYNC_DISPOSABLE_STACK_PROTOTYPE
        EVAL STAND_INS ASYNC_MODULES;
    symbols:
        SYMBOL_ASYNC_DISPOSE = "asyncDispose"
        SYMBOL_ASYNC_ITERATOR = "asyncIterator"
        SYMBOL_DISPOSE = "dispose"
        SYMBOL_HAS_INSTANCE = "hasInstance"
        SYMBOL_IS_CONCAT_SPREADABLE = "isConcatSpreadable"
        SYMBOL_ITERATOR = "iterator"
        SYMBOL_MATCH = "match"
        SYMBOL_MATCH_ALL = "matchAll"
        SYMBOL_REPLACE = "replace"
        SYMBOL_SEARCH = "search"
        SYMBOL_SPECIES = "species"
        SYMBOL_SPLIT = "split"
        SYMBOL_TO_PRIMITIVE = "toPrimitive"
        SYMBOL_TO_STRING_TAG = "toStringTag"
        SYMBOL_UNSCOPABLES = "unscopables";
    names:
        LENGTH = "length" NAME = "name" PROTOTYPE = "prototype" CONSTRUCTOR = "constructor" MESSAGE = "message"
        CAUSE = "cause" STACK = "stack" ERRORS = "errors" VALUE = "value" DONE = "done" NEXT = "next"
        RETURN = "return" THROW = "throw" THEN = "then" RESOLVE = "resolve" TO_STRING = "toString"
        VALUE_OF = "valueOf" GET = "get" SET = "set" WRITABLE = "writable" ENUMERABLE = "enumerable"
        CONFIGURABLE = "configurable" CALLEE = "callee" RAW = "raw" DEFAULT = "default" INDEX = "index"
        INPUT = "input" GROUPS = "groups" LAST_INDEX = "lastIndex" EXEC = "exec" TO_JSON = "toJSON"
        EMPTY = "" UNDEFINED = "undefined" BOOLEAN = "boolean" NUMBER = "number" STRING = "string" SYMBOL = "symbol"
        BIG_INT = "bigint" FUNCTION = "function" OBJECT = "object";
}
