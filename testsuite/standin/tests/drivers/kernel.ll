@table = protected addrspace(1) externally_initialized global [3 x i64] zeroinitializer

define CONVENTION void @store(i64 %value, ptr %place) #0 {
  store i64 %value, ptr %place
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="1,128" "nvvm.maxntid"="128" }
