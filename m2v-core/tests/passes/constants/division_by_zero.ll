; naga would reject the division, even where it never runs.
; options: target=wgpu threadgroup=1

define void @test(ptr addrspace(1) %data) {
  %x = load i32, ptr addrspace(1) %data
  %y = udiv i32 %x, 0
  store i32 %y, ptr addrspace(1) %data
  ret void
}

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.arg_name", !"data"}

; ---- before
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
;   %7: i32 = udiv %6, 0:i32
;   write.view0 0:i32, %7, true
;   return
; b2:
;   return
; ---- after
; view0 = i32 in buffer(0)
; b0:
;   set.local1 0:i32
;   %0: i32 = get.local1
;   %1: i32 = pushconstant.0
;   %2: i32 = builtin.workgroupid.0
;   %3: i32 = add %1, -1:i32
;   %4: i32 = sub %3, %2
;   %5: i32 = builtin.localinvocationindex.0
;   %6: i1 = compare.ule %5, %4
;   selection merge b1
;   branch %6, b1, b2
; b1:
;   %7: i32 = read.view0 0:i32
;   %8: i32 = udiv %7, %0
;   write.view0 0:i32, %8, true
;   return
; b2:
;   return
