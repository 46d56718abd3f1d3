#lang racket/base
;; Making arrays, and moving them between layouts and devices.

(require ffi/unsafe
         "abi.rkt"
         "array.rkt"
         "device.rkt"
         "error.rkt"
         "handle.rkt"
         "native-array.rkt"
         "record.rkt"
         "type.rkt")

(provide lam:array
         lam:array-of-type
         lam:read-only
         device-vector
         device-matrix
         contiguous
         to-device
         place
         deliver)

;; Calls `make` with the device of that name. Without a name that is the current device, or else the
;; CPU if it is a device that cannot hold such values.
(define (on-device who name make)
  (if name (make (find-device who name)) (on-device-or-cpu (default-device) make)))

(define (on-device-or-cpu device make)
  (if (eqv? device cpu)
      (make cpu)
      (with-handlers ([(of-kind? 'type) (λ (_) (make cpu))])
        (make device))))

;; Moves an operand to where the others are, if it can be there.
(define (place who array device)
  (on-device-or-cpu device (λ (device) (move-to who array device))))

;; The user's array for a new one on the CPU.
(define (deliver who array #:layout [layout #f] #:device [name #f])
  (define (in-layout array)
    (if (eq? layout 'col-major) (copy-of who array #:layout layout #:if-needed? #t) array))
  (define packed (in-layout array))
  (wrap (in-layout (on-device who name (λ (device) (move-to who packed device))))))

(define (lam:array value #:type [type #f] #:dtype [dtype #f] #:layout [layout #f] #:device [name #f])
  (define who 'lam:array)
  (when (and type dtype) (raise-lamina who 'value "give #:type or #:dtype, not both"))
  (define array
    (if (and (device-array? value) (not type))
        (copy-of who (handle-of who value) #:dtype (type-handle who dtype) #:layout layout)
        (build who value #:type (type-handle who type) #:dtype (type-handle who dtype))))
  (deliver who array #:layout layout #:device (or name (and (device-array? value) (device value)))))

(define (lam:array-of-type type #:device [name #f])
  (define who 'lam:array-of-type)
  (define native (type-handle who type))
  (on-device who name
             (λ (device)
               (define options (make-array-options (ctype-sizeof _array-options) 0 0 0 #f device))
               (wrap (weighed (lam_array_empty who native options))))))

(define (zeros who shape dtype layout name)
  (define native (type-handle who dtype))
  (wrap (on-device who name (λ (device) (new-array who native shape device #:layout layout)))))

(define (device-vector size #:dtype [dtype 'float32] #:device [name #f])
  (zeros 'device-vector (list size) dtype #f name))

(define (device-matrix rows columns
                       #:dtype [dtype 'float32] #:layout [layout 'row-major] #:device [name #f])
  (zeros 'device-matrix (list rows columns) dtype layout name))

(define (same-or-wrapped x old new)
  (if (eq? new old) x (wrap new)))

(define (contiguous x #:layout [layout 'row-major])
  (define array (handle-of 'contiguous x))
  (if (contiguous? x #:layout layout)
      x
      (same-or-wrapped x array (copy-of 'contiguous array #:layout layout #:if-needed? #t))))

(define (to-device x name)
  (define array (handle-of 'to-device x))
  (same-or-wrapped x array (move-to 'to-device array (find-device 'to-device name))))

(define (lam:read-only x)
  (define array (handle-of 'lam:read-only x))
  (wrap (share! (lam_array_readonly 'lam:read-only array) (list array))))
