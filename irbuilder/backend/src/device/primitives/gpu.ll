; The primitives that are the same on all GPUs.

define i32 @__ferry_preferred_threads() {
  %count = call i32 @__ferry_thread_count()
  ret i32 %count
}

define void @__ferry_fence_device() {
  fence seq_cst
  ret void
}

; The fence puts a failure's message in the host's memory before the kernel ends.
define void @__ferry_trap(ptr %site) noreturn cold {
  call void @__ferry_fence_host()
  call void @llvm.trap()
  unreachable
}

define void @__ferry_spawn(i32 %count, ptr %argument) {
  call void @llvm.trap()
  unreachable
}

define ptr @__ferry_check(ptr %address, i64 %bytes, i32 %event, ptr %site) {
  ret ptr %address
}

define void @__ferry_fence_host() {
  fence syncscope("with-host") seq_cst
  ret void
}

define void @__ferry_pause() {
  call void @__ferry_wait(ptr null, i32 0, ptr null)
  ret void
}
