;; Uses WASI: files in the first folder that it is given, the environment, a socket and the clock.
(component
  (import "wasi:filesystem/types@0.2.0" (instance $files
    (export "descriptor" (type $descriptor (sub resource)))
    (type $error' (enum "access" "would-block" "already" "bad-descriptor" "busy" "deadlock" "quota" "exist"
      "file-too-large" "illegal-byte-sequence" "in-progress" "interrupted" "invalid" "io" "is-directory" "loop"
      "too-many-links" "message-size" "name-too-long" "no-device" "no-entry" "no-lock" "insufficient-memory"
      "insufficient-space" "not-directory" "not-empty" "not-recoverable" "unsupported" "no-tty" "no-such-device"
      "overflow" "not-permitted" "pipe" "read-only" "invalid-seek" "text-file-busy" "cross-device"))
    (export "error-code" (type $error (eq $error')))
    (type $path' (flags "symlink-follow"))
    (export "path-flags" (type $path (eq $path')))
    (type $open' (flags "create" "directory" "exclusive" "truncate"))
    (export "open-flags" (type $open (eq $open')))
    (type $mode' (flags "read" "write" "file-integrity-sync" "data-integrity-sync" "requested-write-sync" "mutate-directory"))
    (export "descriptor-flags" (type $mode (eq $mode')))
    (export "[method]descriptor.open-at" (func (param "self" (borrow $descriptor)) (param "path-flags" $path)
      (param "path" string) (param "open-flags" $open) (param "flags" $mode) (result (result (own $descriptor) (error $error)))))
    (export "[method]descriptor.read" (func (param "self" (borrow $descriptor)) (param "length" u64) (param "offset" u64)
      (result (result (tuple (list u8) bool) (error $error)))))
    (export "[method]descriptor.write" (func (param "self" (borrow $descriptor)) (param "buffer" (list u8)) (param "offset" u64)
      (result (result u64 (error $error)))))))
  (alias export $files "descriptor" (type $descriptor))
  (alias export $files "error-code" (type $error))
  (import "wasi:filesystem/preopens@0.2.0" (instance $preopens
    (export "get-directories" (func (result (list (tuple (own $descriptor) string)))))))
  (import "wasi:cli/environment@0.2.0" (instance $environment
    (export "get-environment" (func (result (list (tuple string string)))))))
  (import "wasi:io/poll@0.2.0" (instance $poll
    (export "pollable" (type $pollable (sub resource)))
    (export "[method]pollable.block" (func (param "self" (borrow $pollable))))))
  (alias export $poll "pollable" (type $pollable))
  (import "wasi:clocks/monotonic-clock@0.2.0" (instance $clock
    (export "subscribe-duration" (func (param "when" u64) (result (own $pollable))))))
  (import "wasi:sockets/tcp@0.2.0" (instance $sockets (export "tcp-socket" (type (sub resource)))))
  (alias export $sockets "tcp-socket" (type $socket))
  (import "wasi:sockets/tcp-create-socket@0.2.0" (instance $tcp
    (type $family' (enum "ipv4" "ipv6"))
    (export "ip-address-family" (type $family (eq $family')))
    (type $refusal' (enum "unknown" "access-denied" "not-supported" "invalid-argument" "out-of-memory" "timeout"
      "concurrency-conflict" "not-in-progress" "would-block" "invalid-state" "new-socket-limit" "address-not-bindable"
      "address-in-use" "remote-unreachable" "connection-refused" "connection-reset" "connection-aborted"
      "datagram-too-large" "name-unresolvable" "temporary-resolver-failure" "permanent-resolver-failure"))
    (export "error-code" (type $refusal (eq $refusal')))
    (export "create-tcp-socket" (func (param "address-family" $family) (result (result (own $socket) (error $refusal)))))))
  (alias export $tcp "error-code" (type $refusal))

  (core module $heap
    (memory (export "memory") 4)
    (global $free (mut i32) (i32.const 1024))
    (func (export "realloc") (param i32 i32 i32 i32) (result i32)
      (global.get $free)
      (global.set $free (i32.and (i32.add (global.get $free) (i32.add (local.get 3) (i32.const 7))) (i32.const -8)))))
  (core instance $heap (instantiate $heap))
  (alias core export $heap "memory" (core memory $memory))
  (alias core export $heap "realloc" (core func $realloc))

  (core func $folders (canon lower (func $preopens "get-directories") (memory $memory) (realloc $realloc)))
  (core func $open (canon lower (func $files "[method]descriptor.open-at") (memory $memory)))
  (core func $read (canon lower (func $files "[method]descriptor.read") (memory $memory) (realloc $realloc)))
  (core func $write (canon lower (func $files "[method]descriptor.write") (memory $memory)))
  (core func $variables (canon lower (func $environment "get-environment") (memory $memory) (realloc $realloc)))
  (core func $timer (canon lower (func $clock "subscribe-duration")))
  (core func $block (canon lower (func $poll "[method]pollable.block")))
  (core func $socket (canon lower (func $tcp "create-tcp-socket") (memory $memory)))
  ;; Results are left at address 0: a byte that is 1 for an error, and at 4 the value.
  (core module $code
    (import "heap" "memory" (memory 1))
    (import "" "folders" (func $folders (param i32)))
    (import "" "open" (func $open (param i32 i32 i32 i32 i32 i32 i32)))
    (import "" "read" (func $read (param i32 i64 i64 i32)))
    (import "" "write" (func $write (param i32 i32 i32 i64 i32)))
    (import "" "variables" (func $variables (param i32)))
    (import "" "timer" (func $timer (param i64) (result i32)))
    (import "" "block" (func $block (param i32)))
    (import "" "socket" (func $socket (param i32 i32)))
    (func $opened (param $path i32) (param $length i32) (param $how i32) (param $mode i32) (result i32)
      (call $folders (i32.const 0))
      (if (i32.eqz (i32.load (i32.const 4))) (then unreachable))
      (call $open (i32.load (i32.load (i32.const 0))) (i32.const 1) (local.get $path) (local.get $length)
        (local.get $how) (local.get $mode) (i32.const 0))
      (i32.eqz (i32.load8_u (i32.const 0))))
    (func (export "read") (param i32 i32) (result i32)
      (if (call $opened (local.get 0) (local.get 1) (i32.const 0) (i32.const 1))
        (then (call $read (i32.load (i32.const 4)) (i64.const 1000) (i64.const 0) (i32.const 0))))
      (i32.const 0))
    (func (export "write") (param i32 i32 i32 i32) (result i32)
      (if (call $opened (local.get 0) (local.get 1) (i32.const 9) (i32.const 2))
        (then (call $write (i32.load (i32.const 4)) (local.get 2) (local.get 3) (i64.const 0) (i32.const 16))))
      (i32.const 0))
    (func (export "variables") (result i32) (call $variables (i32.const 0)) (i32.const 0))
    (func (export "socket") (result i32) (call $socket (i32.const 0) (i32.const 0)) (i32.const 0))
    (func (export "sleep") (call $block (call $timer (i64.const 3_600_000_000_000)))))
  (core instance $code (instantiate $code (with "heap" (instance $heap)) (with "" (instance
    (export "folders" (func $folders)) (export "open" (func $open)) (export "read" (func $read))
    (export "write" (func $write)) (export "variables" (func $variables)) (export "timer" (func $timer))
    (export "block" (func $block)) (export "socket" (func $socket))))))

  (func (export "read") (param "path" string) (result (result string (error $error)))
    (canon lift (core func $code "read") (memory $memory) (realloc $realloc)))
  (func (export "write") (param "path" string) (param "text" string) (result (result u32 (error $error)))
    (canon lift (core func $code "write") (memory $memory) (realloc $realloc)))
  (func (export "variables") (result (list (tuple string string)))
    (canon lift (core func $code "variables") (memory $memory)))
  (func (export "socket") (result (result u32 (error $refusal))) (canon lift (core func $code "socket") (memory $memory)))
  (func (export "sleep") (canon lift (core func $code "sleep"))))
