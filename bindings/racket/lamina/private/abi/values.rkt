#lang racket/base
;; The ways into and out of libcontainer's arrays.

(require ffi/unsafe
         "../foreign.rkt"
         "arrays.rkt"
         "types.rkt")

(provide (all-defined-out))

;; ---- builder.h ----

(define-cstruct _build-options ([size _size] [type _address] [dtype _address]))

(define-native lam_builder_release (_address) _void)
(define-maker lam_builder_new () lam_builder_release)
(define-checked lam_builder_begin_list (_handle))
(define-checked lam_builder_begin_tuple (_handle))
(define-checked lam_builder_begin_record (_handle))
(define-checked lam_builder_end (_handle))
(define-checked lam_builder_field (_handle _bytes _fixnum))
(define-checked lam_builder_add_missing (_handle))
(define-checked lam_builder_add_bool (_handle _bool))
(define-checked lam_builder_add_int (_handle _int64))
(define-checked lam_builder_add_uint (_handle _uint64))
(define-checked lam_builder_add_big_int (_handle _double))
(define-checked lam_builder_add_float (_handle _double))
(define-checked lam_builder_add_complex (_handle _double _double))
(define-checked lam_builder_add_string (_handle _bytes _fixnum))
(define-checked lam_builder_add_bytes (_handle _bytes _fixnum))
(define-checked lam_builder_add_ints (_handle _bytes _fixnum))
(define-checked lam_builder_add_floats (_handle _pointer _fixnum))
(define-native lam_builder_add_array (_handle _handle) _address)
(define-maker lam_builder_finish (_handle _build-options-pointer/null) lam_array_release)
(define-checked lam_builder_assign (_handle _handle))

;; ---- reader.h, preview.h ----

(define-constants
  [EVENT-LIST 1] [EVENT-TUPLE 2] [EVENT-RECORD 3] [EVENT-UNION 4] [EVENT-MISSING 5] [EVENT-STRING 6]
  [EVENT-BYTES 7] [EVENT-ELIDED 8] [EVENT-BOOLS 9] [EVENT-INTS 10] [EVENT-UINTS 11] [EVENT-FLOATS 12]
  [EVENT-COMPLEXES 13])

(define-cstruct _reader-options ([size _size] [head _int64] [tail _int64]))
(define-cstruct _preview-options
  ([size _size] [form _int32] [dialect _int32] [rows _int64] [columns _int64] [cell-width _int64]
                [width _int64]))

(define-native lam_reader_release (_address) _void)
(define-maker lam_reader_new (_handle _reader-options-pointer/null) lam_reader_release)
(define-checked lam_reader_next (_handle _bytes))
(define-maker lam_array_preview (_handle _preview-options-pointer) lam_string_release)

;; ---- file.h ----

(define-cstruct _file-options
  ([size _size] [format _address] [name _address] [settings _address] [setting-count _int64]
                [type _address] [dtype _address]))

(define-maker lam_load (_path _file-options-pointer) lam_array_release)
(define-maker lam_load_block (_handle _file-options-pointer) lam_array_release)
(define-checked lam_save (_path _handle _file-options-pointer))
(define-maker lam_save_block (_handle _file-options-pointer) lam_block_release)

;; ---- arrow.h, dlpack.h ----

(define-native lam_array_from_arrow (_pointer _pointer _pointer _pointer) _address)
(define-native lam_array_from_arrow_stream (_pointer _pointer _pointer) _address)
(define-checked lam_array_to_arrow (_handle _pointer _pointer _pointer))
(define-checked lam_array_to_arrow_stream (_handle _pointer _pointer))
(define-native lam_array_from_dlpack (_pointer _pointer) _address)
(define-checked lam_array_to_dlpack (_handle _pointer _bytes))
