#lang racket/base
;; The library's arrays to Racket's values, through the reader.

(require ffi/unsafe
         racket/fixnum
         "abi.rkt"
         "error.rkt"
         "foreign.rkt"
         "handle.rkt"
         "native-array.rkt"
         "type.rkt"
         "value.rkt")

(provide read-value
         missing-list?
         elided)

(define elided (string->uninterned-symbol "..."))

(define (record->hash names items)
  (for/hash ([name (in-list names)] [item (in-list items)])
    (values name item)))

;; With an `edge`, a list of more than twice so many items has `elided` for its middle. `on-inexact`
;; is given each float or complex number and the address of its type.
(define (read-value who array
                    #:edge [edge #f]
                    #:on-record [on-record record->hash]
                    #:on-inexact [on-inexact #f])
  (define reader (open-reader who array edge))
  (define cell (make-words 1))
  (define names (make-hasheqv))

  (define (read-items count)
    (let loop ([left count] [items '()])
      (cond
        [(fx<= left 0) (reverse items)]
        [else
         (lam_reader_next who reader cell)
         (define event (at (word-ref cell 0)))
         (if (>= (event-kind event) EVENT-BOOLS)
             (loop (fx- left (event-count event)) (push-numbers event items on-inexact))
             (loop (fx- left 1) (cons (read-one event) items)))])))

  ;; The event is good only until the next is read.
  (define (read-one event)
    (define kind (event-kind event))
    (define (text) (text-at (event-data event) (event-size event)))
    (cond
      [(eq? kind EVENT-LIST) (read-items (event-count event))]
      [(eq? kind EVENT-STRING) (text)]
      [(eq? kind EVENT-MISSING) missing]
      [(eq? kind EVENT-RECORD)
       (define type (event-type event))
       (on-record (hash-ref! names type (λ () (member-names type))) (read-items (event-count event)))]
      [(eq? kind EVENT-TUPLE) (apply lam:tuple (read-items (event-count event)))]
      [(eq? kind EVENT-UNION)
       (define tag (text))
       (lam:tuple tag (car (read-items 1)))]
      [(eq? kind EVENT-BYTES) (bytes-at (event-data event) (event-size event))]
      [(eq? kind EVENT-ELIDED) elided]
      [else (raise-lamina who 'internal "the library gave an unknown event, ~a" kind)]))

  (keeping (reader) (car (read-items 1))))

(define (open-reader who array edge)
  (define options (and edge (make-reader-options (ctype-sizeof _reader-options) edge edge)))
  (share! (lam_reader_new who array options) (list array)))

(define (missing-list? who array)
  (define shape (extents array))
  (and (pair? shape)
       (not (car shape))
       (let ([reader (open-reader who array #f)] [cell (make-words 1)])
         (lam_reader_next who reader cell)
         (keeping (reader) (eq? (event-kind (at (word-ref cell 0))) EVENT-MISSING)))))

;; The members of lam_event.
(define (event-kind event) (ptr-ref event _int32 'abs 8))
(define (event-count event) (word-ref event 2))
(define (event-data event) (word-ref event 3))
(define (event-size event) (word-ref event 4))
(define (event-present event) (word-ref event 5))
(define (event-type event) (word-ref event 6))

;; Puts the event's numbers in front of `items`, last first.
(define (push-numbers event items on-inexact)
  (define kind (event-kind event))
  (define count (event-count event))
  (define data (bytes-at (event-data event) (* count (number-size kind))))
  (define present (and (positive? (event-present event)) (bytes-at (event-present event) count)))
  (define-syntax-rule (push i number)
    (for/fold ([items items]) ([i (in-range count)])
      (cons (if (and present (eq? (bytes-ref present i) 0)) missing number) items)))
  (define (inexact number)
    (if on-inexact (on-inexact number (event-type event)) number))
  (cond
    [(eq? kind EVENT-FLOATS) (push i (inexact (ptr-ref data _double i)))]
    [(eq? kind EVENT-INTS) (push i (ptr-ref data _int64 i))]
    [(eq? kind EVENT-UINTS) (push i (ptr-ref data _uint64 i))]
    [(eq? kind EVENT-BOOLS) (push i (positive? (bytes-ref data i)))]
    [else
     (push i (inexact (make-rectangular (ptr-ref data _double (* 2 i))
                                        (ptr-ref data _double (add1 (* 2 i))))))]))

(define (number-size kind)
  (cond
    [(eq? kind EVENT-BOOLS) 1]
    [(eq? kind EVENT-COMPLEXES) 16]
    [else 8]))
