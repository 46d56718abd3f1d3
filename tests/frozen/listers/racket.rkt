#lang racket/base
;; Lists the exports of the package's modules, with the arguments that each procedure takes.

(require racket/list
         racket/string)

;; Facts that stay true when an optional argument is added.
(define (signature procedure)
  (define mask (procedure-arity-mask procedure))
  (define-values (required allowed) (procedure-keywords procedure))
  (append (for/list ([count (in-range (integer-length mask))] #:when (bitwise-bit-set? mask count))
            (format "takes ~a" count))
          (if (negative? mask) (list (format "takes ~a or more" (integer-length mask))) '())
          (list (format "needs~a" required))
          (for/list ([keyword (in-list (or allowed '(any-keyword)))]) (format "~a" keyword))))

(define (facts name)
  (define value (with-handlers ([exn:fail:syntax? values]) (eval name)))
  (cond
    [(exn:fail:syntax? value) '("syntax")]
    [(procedure? value) (signature value)]
    [else '("value")]))

(for ([module '(lamina lamina/compat lamina/operators lamina/unsafe)])
  (parameterize ([current-namespace (variable-reference->empty-namespace (#%variable-reference))])
    (namespace-require 'racket/base)
    (namespace-require module)
    (define-values (variables macros) (module->exports module))
    (for* ([exports (list variables macros)]
           [export (cond [(assv 0 exports) => rest] [else '()])])
      (displayln (string-join (cons (format "~a ~a" module (first export)) (facts (first export)))
                              "\t")))))
