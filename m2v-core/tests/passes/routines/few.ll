; A few divisions are expanded where they stand.
; expect: unchanged

define void @test(ptr addrspace(1) %out, i32 %local) {
  %d = load i64, ptr addrspace(1) %out
  %v0 = mul i64 %d, 77
  %v1 = udiv i64 %v0, %d
  %v2 = udiv i64 %v1, %d
  %v3 = udiv i64 %v2, %d
  store i64 %v3, ptr addrspace(1) %out
  ret void
}

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1, !2}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.arg_name", !"out"}
!2 = !{i32 1, !"air.thread_index_in_threadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"local"}

; ---- before and after
; b0:
;   %0: ptr1 = argument.0
;   %1: i64 = load.align.8 %0
;   %2: i64 = mul %1, 77:i64
;   %3: i64 = udiv %2, %1
;   %4: i64 = udiv %3, %1
;   %5: i64 = udiv %4, %1
;   store.align.8 %0, %5
;   return
