; The primitives on AMD GPUs. The launch's sizes are among the hidden arguments of version 5 of
; the code object.

define i32 @__ferry_thread_index() {
  %index = call i32 @llvm.amdgcn.workitem.id.x()
  ret i32 %index
}

define i32 @__ferry_thread_count() {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %group_size = getelementptr inbounds i8, ptr addrspace(4) %hidden, i64 12
  %size = load i16, ptr addrspace(4) %group_size, align 4, !invariant.load !{}
  %count = zext i16 %size to i32
  ret i32 %count
}

define i32 @__ferry_team_index() {
  %index = call i32 @llvm.amdgcn.workgroup.id.x()
  ret i32 %index
}

define i32 @__ferry_team_count() {
  %block_count = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %count = load i32, ptr addrspace(4) %block_count, align 4, !invariant.load !{}
  ret i32 %count
}

define void @__ferry_barrier(ptr %site) {
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  ret void
}

define void @__ferry_sync_warp(i64 %mask, ptr %site) {
  fence syncscope("wavefront") release
  call void @llvm.amdgcn.wave.barrier()
  fence syncscope("wavefront") acquire
  ret void
}

define i64 @__ferry_active_lanes() {
  %mask = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  ret i64 %mask
}

define i32 @__ferry_shuffle_down(i64 %mask, i32 %value, i32 %delta, ptr %site) {
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  %source = add i32 %lane, %delta
  %byte = shl i32 %source, 2
  %other = call i32 @llvm.amdgcn.ds.bpermute(i32 %byte, i32 %value)
  ret i32 %other
}

define void @__ferry_wait(ptr %word, i32 %value, ptr %site) {
  call void @llvm.amdgcn.s.sleep(i32 1)
  ret void
}

define void @__ferry_fence_team() {
  fence syncscope("workgroup") seq_cst
  ret void
}

; The steady counter runs at 100 MHz.
define i64 @__ferry_nanoseconds() {
  %ticks = call i64 @llvm.readsteadycounter()
  %now = mul i64 %ticks, 10
  ret i64 %now
}
