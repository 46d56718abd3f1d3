#lang racket/base
;; The manual's examples in Racket.

(require file/glob
         racket/file
         racket/port
         racket/string
         rackunit
         "support.rkt")

(define-namespace-anchor anchor)

(define (transcripts text)
  (regexp-match* #rx"```racket\n(.*?)```" text #:match-select cadr))

(define (steps-of page)
  (for*/list ([transcript (transcripts (file->string page))]
              [step (cdr (string-split transcript #px"(?m:^> )" #:trim? #f))])
    (open-input-string step)))

(define (run steps)
  (parameterize ([current-namespace (namespace-anchor->empty-namespace anchor)])
    (namespace-require 'racket/base)
    (for ([step steps])
      (define expression (read step))
      (define printed
        (with-output-to-string (λ () (on-cpu ((current-print) (eval expression))))))
      (check-equal? (string-trim printed) (string-trim (port->string step))))))

(test-case "the manual"
  (define pages (cons (build-path root "README.md")
                      (parameterize ([current-directory root]) (glob "docs/*.md"))))
  (define examples (filter pair? (map steps-of pages)))
  (check > (length examples) 1)
  (for-each run examples))
