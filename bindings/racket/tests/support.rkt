#lang racket/base
;; What the tests share. They run on the current device, except under `on-cpu`.

(require lamina
         racket/runtime-path
         rackunit)

(provide root
         check-value
         check-close
         check-fails
         on-cpu
         with-data
         skip
         seeded)

(define-runtime-path root "../../..")

(define-check (check-value x expected)
  (define actual (lam:value x))
  (with-check-info (['actual actual] ['expected expected])
    (unless (equal? actual expected) (fail-check))))

(define-syntax-rule (check-close x expected tolerance)
  (check-within (lam:value x) expected tolerance))

;; `kind` is Lamina's kind of error, or 'contract for a violation that Racket reports.
(define-syntax-rule (check-fails kind pattern expression)
  (check-exn (λ (e)
               (and (if (exn:fail:lamina? e)
                        (eq? (exn:fail:lamina-kind e) kind)
                        (and (exn:fail:contract? e) (eq? kind 'contract)))
                    (regexp-match? pattern (exn-message e))))
             (λ () expression)))

(define-syntax-rule (on-cpu body ...)
  (parameterize ([current-device 'cpu]) body ...))

(define (skip reason) (printf "skipped: ~a\n" reason))

(define (with-data name use)
  (define path (simplify-path (build-path root 'up "shared" "data" name)))
  (if (file-exists? path) (use path) (skip (format "~a is absent" path))))

(define-syntax-rule (seeded seed body ...)
  (parameterize ([current-pseudo-random-generator (make-pseudo-random-generator)])
    (random-seed seed)
    body ...))
