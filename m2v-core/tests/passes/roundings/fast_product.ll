; naga reads a fast product as it is.
; options: target=wgpu threadgroup=1
; expect: unchanged

define void @test(ptr addrspace(1) %data) {
  %x = load float, ptr addrspace(1) %data
  %y = fmul fast float %x, 3.0
  store float %y, ptr addrspace(1) %data
  ret void
}

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.arg_name", !"data"}

; ---- before and after
; view0 = i32 in buffer(0)
; b0:
;   %0: i32 = pushconstant.0
;   %1: i32 = builtin.workgroupid.0
;   %2: i32 = add %0, -1:i32
;   %3: i32 = sub %2, %1
;   %4: i32 = builtin.localinvocationindex.0
;   %5: i1 = compare.ule %4, %3
;   selection merge b1
;   branch %5, b1, b2
; b1:
;   %6: i32 = read.view0 0:i32
;   %7: f32 = cast.bits %6
;   %8: f32 = float.mul.fast %7, 3.0
;   %9: i32 = cast.bits %8
;   write.view0 0:i32, %9, true
;   return
; b2:
;   return
