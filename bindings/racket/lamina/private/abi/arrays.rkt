#lang racket/base
;; libcontainer's arrays and views, and where they lie.

(require ffi/unsafe
         "../foreign.rkt"
         "types.rkt")

(provide (all-defined-out))

;; ---- block.h ----

(define-native lam_block_release (_address) _void)
(define-maker lam_block_new (_int64 _uint32 _pointer) lam_block_release)
(define-native lam_block_data (_handle) _address)
(define-native lam_block_size (_handle) _fixnum)

;; ---- array.h ----

(define-constants
  [ORDER-DEFAULT 0] [ORDER-C 1] [ORDER-F 2]
  [ARRAY-READONLY 1] [ARRAY-RECTANGULAR 2] [ARRAY-STRIDED 4]
  [ARRAY-C-CONTIGUOUS 8] [ARRAY-F-CONTIGUOUS 16]
  [RAGGED -1]
  [EQUAL-STRICT 1] [EQUAL-MISSING 2] [EQUAL-NAN 4])

(define-cstruct _array-options
  ([size _size] [order _int32] [storage _int32] [allocator _address] [uninitialized _bool]
                [device _address]))
(define-cstruct _copy-options
  ([size _size] [order _int32] [storage _int32] [allocator _address] [dtype _address]
                [if-needed _bool]))

(define-native lam_array_retain (_address) _void)
(define-native lam_array_release (_address) _void)
(define-maker lam_array_empty (_handle _array-options-pointer) lam_array_release)
(define-maker lam_array_new (_handle _int32 _bytes _array-options-pointer) lam_array_release)
(define-native lam_array_flags (_handle) _uint32)
(define-native lam_array_ndim (_handle) _int32)
(define-native lam_array_shape (_handle) _address)
(define-native lam_array_dtype (_handle) _address)
(define-native lam_array_data (_handle) _address)
(define-native lam_array_strides (_handle) _address)
(define-native lam_array_places (_handle _bytes _address) _bool)
(define-maker lam_array_type (_handle) lam_type_release)
(define-checked lam_array_length (_handle _bytes))
(define-native lam_array_may_overlap (_handle _handle) _bool)
(define-maker lam_array_copy (_handle _copy-options-pointer) lam_array_release)
(define-checked lam_array_assign (_handle _handle))
(define-checked lam_array_equal (_handle _handle _uint32 _bytes))
(define-maker lam_array_print (_handle _pointer) lam_string_release)

;; ---- view.h, parts.h, select.h ----

(define-constants
  [KEY-INDEX 1] [KEY-SLICE 2] [KEY-ELLIPSIS 3] [KEY-NEW-AXIS 4] [KEY-NAME 5] [KEY-FIELD 6]
  [OMITTED (- (expt 2 63))]
  [KEY-WORDS 6] [SELECTOR-WORDS 7]
  [UNNEST-KEEP-HIDDEN 1])

(define-maker lam_array_index (_handle _bytes _fixnum) lam_array_release)
(define-maker lam_array_select_fields (_handle _bytes _fixnum) lam_array_release)
(define-maker lam_array_reshape (_handle _int32 _bytes _uint32) lam_array_release)
(define-maker lam_array_readonly (_handle) lam_array_release)
(define-native lam_array_unnest (_handle _uint32 _bytes _bytes) _address)
(define-maker lam_array_member (_handle _int64) lam_array_release)
(define-native lam_array_text_block_count (_handle) _int64)
(define-native lam_array_text_block (_handle _int64) _address)
(define-maker lam_select (_handle _bytes _fixnum) lam_array_release)
(define-checked lam_select_assign (_handle _bytes _fixnum _handle))
(define-checked lam_select_assign_recorded (_handle _bytes _fixnum _handle))

;; ---- device.h ----

(define-checked lam_device_find (_bytes _size _bytes))
(define-native lam_device_at (_int64) _address)
(define-native lam_device_name (_address) _string/utf-8)
(define-native lam_device_processor (_address) _address)
(define-native lam_array_device (_handle) _address)
(define-maker lam_array_to_device (_handle _address) lam_array_release)
(define-native lam_array_lend (_handle) _void)
(define-checked lam_device_synchronize (_address))
