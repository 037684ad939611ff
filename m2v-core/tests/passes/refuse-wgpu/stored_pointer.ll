; wgpu has no device addresses.
; options: target=wgpu threadgroup=1
; expect: refused

define void @test(ptr addrspace(1) %data) {
  %p = load ptr addrspace(1), ptr addrspace(1) %data
  store i32 1, ptr addrspace(1) %p
  ret void
}

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.arg_name", !"data"}

; ---- refused
; on wgpu, following a pointer that is kept in a buffer or made from an integer is not supported
