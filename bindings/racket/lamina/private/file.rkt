#lang racket/base
;; Loading and saving.

(require ffi/file
         ffi/unsafe
         racket/port
         racket/string
         "abi.rkt"
         "array.rkt"
         "device.rkt"
         "error.rkt"
         "foreign.rkt"
         "handle.rkt"
         "make.rkt"
         "native-array.rkt"
         "record.rkt"
         "spelling.rkt"
         "type.rkt"
         "value.rkt")

(provide lam:load
         lam:save)

;; A procedure that takes any keyword, since the formats have their own. `proceed` is given a table of
;; those whose value is not `missing`, and then the other arguments.
(define (with-any-keywords name arity proceed)
  (procedure-reduce-keyword-arity
   (make-keyword-procedure
    (λ (keywords named . arguments)
      (define given
        (for/hasheq ([keyword (in-list keywords)] [v (in-list named)] #:unless (missing? v))
          (values keyword v)))
      (apply proceed given arguments)))
   arity '() #f name))

(define (option who given keyword acceptable? description)
  (define v (hash-ref given keyword #f))
  (unless (or (not v) (acceptable? v))
    (raise-arguments-error who (format "~a must be ~a" keyword description) "given" v))
  v)

(define lam:load
  (with-any-keywords
   'lam:load 1
   (λ (given source)
     (define who 'lam:load)
     (define (type-option keyword) (type-handle who (option who given keyword type-like? "a type")))
     (define device (option who given '#:device text? "the name of a device"))
     (define (load-with name take from)
       (call-with-options who given '(#:type #:dtype #:device) name
                          (type-option '#:type) (type-option '#:dtype)
                          (λ (options) (take who from options))))
     (define array
       (cond
         [(path-string? source) (load-with source lam_load (checked-path who source '(read)))]
         [(bytes? source) (load-with #f lam_load_block (bytes->block who source))]
         [(input-port? source)
          (load-with (object-name source) lam_load_block (bytes->block who (port->bytes source)))]
         [else (raise-argument-error who "(or/c path-string? input-port? bytes?)" source)]))
     (deliver who (weighed array) #:device device))))

(define lam:save
  (with-any-keywords
   'lam:save 2
   (λ (given target value)
     (define who 'lam:save)
     (unless (or (path-string? target) (output-port? target))
       (raise-argument-error who "(or/c path-string? output-port?)" 0 target value))
     (define array
       (if (device-array? value) (move-to who (handle-of who value) cpu) (build who value)))
     (define (save-with name save) (call-with-options who given '() name #f #f save))
     (cond
       [(output-port? target)
        (define block
          (save-with (object-name target) (λ (options) (lam_save_block who array options))))
        (define size (lam_block_size block))
        (charge! block size)
        (void (write-bytes (keeping (block) (bytes-at (lam_block_data block) size)) target))]
       [else
        (define path (checked-path who target '(write delete)))
        (save-with target (λ (options) (lam_save who path array options)))]))))

;; The process's directory is not Racket's `current-directory`.
(define (checked-path who path permissions)
  (define complete (path->complete-path path))
  (security-guard-check-file who complete permissions)
  complete)

(define (bytes->block who content)
  (define size (bytes-length content))
  (define block (charge! (lam_block_new who size 0 #f) size))
  (when (positive? size)
    (keeping (block) (memcpy (at (lam_block_data block)) content size)))
  block)

;; Every keyword but #:format and those that the caller has handled is a setting of the format.
(define (call-with-options who given handled name type dtype use)
  (define (pinned text)
    (when (string-contains? text "\0")
      (raise-lamina who 'value "an option cannot hold the character NUL: ~e" text))
    (pin (string->bytes/utf-8 text)))
  (define format-name (option who given '#:format text? "the name of a format"))
  (define texts
    (for*/list ([(keyword v) (in-hash given)]
                #:unless (memq keyword (cons '#:format handled))
                [text (list (native-name (keyword->string keyword)) (setting who keyword v))])
      (pinned text)))
  (define settings (pin (integers->words (map handle-address texts))))
  (define format-text (and format-name (pinned (format "~a" format-name))))
  (define name-text (and (path-string? name) (pinned (format "~a" name))))
  (keeping (texts settings format-text name-text type dtype)
    (use (make-file-options (ctype-sizeof _file-options)
                            (address-of format-text) (address-of name-text)
                            (address-of settings) (quotient (length texts) 2)
                            (address-of type) (address-of dtype)))))

(define (setting who keyword v)
  (cond
    [(boolean? v) (if v "true" "false")]
    [(or (text? v) (char? v) (exact-integer? v)) (format "~a" v)]
    [(and (list? v) (andmap (λ (word) (and (string? word) (not (string-contains? word ",")))) v))
     (string-join v ",")]
    [else
     (raise-arguments-error
      who
      (format "~a must be text, a boolean, an integer, or a list of strings without commas" keyword)
      "given" v)]))
