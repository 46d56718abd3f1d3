#lang racket/base
;; Questions about the library's arrays, given as handles, and the simplest ways to make more.

(require ffi/unsafe
         "abi.rkt"
         "error.rkt"
         "foreign.rkt"
         "handle.rkt")

(provide has?
         extents
         expr-extents
         element-count
         element-type
         element-strides
         layout-of
         key-words
         view-of
         item-of
         new-array
         copy-of
         move-to
         weight
         weighed
         weighed/dense)

(define (has? array flag) (has-flag? (lam_array_flags array) flag))

(define (extents-at address count)
  (for/list ([i (in-range count)])
    (define extent (word-ref (at address) i))
    (and (not (eqv? extent RAGGED)) extent)))

;; #f stands for a ragged one.
(define (extents array)
  (keeping (array) (extents-at (lam_array_shape array) (lam_array_ndim array))))

(define (expr-extents expr)
  (keeping (expr) (extents-at (lam_expr_shape expr) (lam_expr_ndim expr))))

(define (element-count shape)
  (and (andmap values shape) (apply * shape)))

(define (element-type array) (borrow (lam_array_dtype array) array))

;; #f unless the strides are whole elements.
(define (element-strides array)
  (define size (lam_type_datasize (element-type array)))
  (define strides
    (and (has? array ARRAY-STRIDED)
         (positive? size)
         (keeping (array)
           (for/list ([i (in-range (lam_array_ndim array))])
             (/ (word-ref (at (lam_array_strides array)) i) size)))))
  (and strides (andmap integer? strides) strides))

(define (layout-of array)
  (define (first-is-fastest?) ; decides for one row or one column, which are contiguous both ways
    (define strides (or (element-strides array) '()))
    (and (pair? strides) (< 0 (car strides) (car (reverse strides)))))
  (cond
    [(and (has? array ARRAY-F-CONTIGUOUS)
          (or (not (has? array ARRAY-C-CONTIGUOUS)) (first-is-fastest?)))
     'col-major]
    [(has? array ARRAY-C-CONTIGUOUS) 'row-major]
    [(has? array ARRAY-STRIDED) 'strided]
    [else #f]))

(define (layout->order layout)
  (case layout
    [(row-major) ORDER-C]
    [(col-major) ORDER-F]
    [else ORDER-DEFAULT]))

;; ---- Views ----

(define (key-words kind [start 0] [stop 0] [step 0])
  (integers->words (list kind start stop step 0 0)))

(define (view-of who array key [count 1])
  (share! (lam_array_index who array key count) (list array)))

(define (item-of who array position)
  (view-of who array (key-words KEY-INDEX position)))

;; ---- New arrays ----

(define (new-array who dtype shape device #:layout [layout #f] #:uninitialized? [uninitialized? #f])
  (define options
    (make-array-options (ctype-sizeof _array-options) (layout->order layout) 0 0
                        uninitialized? device))
  (weighed (lam_array_new who dtype (length shape) (integers->words shape) options)))

;; With `if-needed?`, the array itself where it has that dtype and layout.
(define (copy-of who array #:dtype [dtype #f] #:layout [layout #f] #:if-needed? [if-needed? #f])
  (define options
    (make-copy-options (ctype-sizeof _copy-options) (layout->order layout) 0 0 (address-of dtype)
                       if-needed?))
  (same-or-weighed array (keeping (dtype) (lam_array_copy who array options))))

(define (move-to who array device)
  (if (eqv? (lam_array_device array) device)
      array
      (same-or-weighed array (lam_array_to_device who array device))))

(define (same-or-weighed old new)
  (if (eqv? (handle-address old) (handle-address new)) old (weighed new)))

;; ---- Memory ----

;; Reports the memory of a new array to the collector.
(define (weighed array)
  (charge! array (weight array)))

;; A quicker way for what is likely to be plain numbers.
(define (weighed/dense array)
  (charge! array (or (data-weight array) (weight array))))

(define (weight array)
  (define dtype (element-type array))
  (define tag (lam_type_tag dtype))
  (define (sum-of-members take)
    (for/sum ([i (in-range (lam_type_child_count dtype))]) (weight (take i))))
  (cond
    [(and (not (has-flag? (lam_type_flags dtype) TYPE-HAS-POINTERS)) (data-weight array))]
    [else
     (with-handlers ([exn:fail:lamina? (λ (_) 0)]) ; a missing value has no parts
       (cond
         [(not (has? array ARRAY-RECTANGULAR)) (lists-weight array)]
         [(<= TAG-TUPLE tag TAG-RECORD)
          (sum-of-members (λ (i) (lam_array_index 'weight array (key-words KEY-FIELD i) 1)))]
         [(= tag TAG-UNION) (sum-of-members (λ (i) (lam_array_member 'weight array i)))]
         [else (+ (compact-weight array) (text-weight array))]))]))

;; #f unless the array is strided.
(define (data-weight array)
  (define place (make-words 3))
  (keeping (array)
    (and (lam_array_places array place 0)
         (let ([size (lam_block_size (word-ref place 0))])
           (if (< size 65536) size (min size (compact-weight array)))))))

(define (compact-weight array)
  (* (element-count (extents array)) (max 1 (lam_type_datasize (element-type array)))))

(define (text-weight array)
  (keeping (array)
    (for/sum ([i (in-range (lam_array_text_block_count array))])
      (lam_block_size (lam_array_text_block array i)))))

(define (lists-weight array)
  (define offsets (make-words 1))
  (define items (make-words 1))
  (define parts
    (checked 'weight
             (lam_array_unnest array UNNEST-KEEP-HIDDEN offsets items)
             (list (own (word-ref offsets 0) lam_array_release)
                   (own (word-ref items 0) lam_array_release))))
  (apply + (map weight parts)))
