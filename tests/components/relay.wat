;; Passes its arguments to botyard:host, and returns what it is answered.
(component
  (import "botyard:host/http@0.1.0" (instance $http
    (type $response' (record (field "status" u16) (field "headers" (list (tuple string string))) (field "body" string)))
    (export "response" (type $response (eq $response')))
    (export "send" (func (param "method" string) (param "url" string) (param "headers" (list (tuple string string)))
      (param "body" (option string)) (result (result $response (error string)))))))
  (alias export $http "response" (type $response))
  (import "botyard:host/storage@0.1.0" (instance $storage
    (export "get" (func (param "key" string) (result (result (option string) (error string)))))
    (export "set" (func (param "key" string) (param "value" string) (result (result (error string)))))))

  (core module $heap
    (memory (export "memory") 4)
    (global $free (mut i32) (i32.const 1024))
    (func (export "realloc") (param i32 i32 i32 i32) (result i32)
      (global.get $free)
      (global.set $free (i32.and (i32.add (global.get $free) (i32.add (local.get 3) (i32.const 7))) (i32.const -8)))))
  (core instance $heap (instantiate $heap))
  (alias core export $heap "memory" (core memory $memory))
  (alias core export $heap "realloc" (core func $realloc))

  (core func $send (canon lower (func $http "send") (memory $memory) (realloc $realloc)))
  (core func $get (canon lower (func $storage "get") (memory $memory) (realloc $realloc)))
  (core func $set (canon lower (func $storage "set") (memory $memory) (realloc $realloc)))
  ;; The last argument of each import is the address for its result.
  (core module $code
    (import "" "send" (func $send (param i32 i32 i32 i32 i32 i32 i32 i32 i32 i32)))
    (import "" "get" (func $get (param i32 i32 i32)))
    (import "" "set" (func $set (param i32 i32 i32 i32 i32)))
    (func (export "send") (param i32 i32 i32 i32 i32 i32 i32 i32 i32) (result i32)
      (call $send (local.get 0) (local.get 1) (local.get 2) (local.get 3) (local.get 4) (local.get 5)
        (local.get 6) (local.get 7) (local.get 8) (i32.const 0))
      (i32.const 0))
    (func (export "get") (param i32 i32) (result i32)
      (call $get (local.get 0) (local.get 1) (i32.const 0))
      (i32.const 0))
    (func (export "set") (param i32 i32 i32 i32) (result i32)
      (call $set (local.get 0) (local.get 1) (local.get 2) (local.get 3) (i32.const 0))
      (i32.const 0)))
  (core instance $code (instantiate $code (with "" (instance
    (export "send" (func $send)) (export "get" (func $get)) (export "set" (func $set))))))

  (func (export "send") (param "method" string) (param "url" string) (param "headers" (list (tuple string string)))
    (param "body" (option string)) (result (result $response (error string)))
    (canon lift (core func $code "send") (memory $memory) (realloc $realloc)))
  (func (export "get") (param "key" string) (result (result (option string) (error string)))
    (canon lift (core func $code "get") (memory $memory) (realloc $realloc)))
  (func (export "set") (param "key" string) (param "value" string) (result (result (error string)))
    (canon lift (core func $code "set") (memory $memory) (realloc $realloc))))
