! Internal procedures reach a great many of their host's variables, in a call and when they are passed.
program many_host_variables
  if (total(2, 3) /= 6 * 70 + 3) error stop 1
contains
  integer function total(depth, n)
    integer, intent(in) :: depth, n
    external :: outer
    call outer(depth, n, total)
  end function
end program

recursive subroutine outer(depth, n, result)
  integer, intent(in) :: depth, n
  integer, intent(out) :: result
  integer :: row(n), inner
  integer :: v0, v1, v2, v3, v4, v5, v6, v7, v8, v9, v10, v11, v12, v13
  integer :: v14, v15, v16, v17, v18, v19, v20, v21, v22, v23, v24, v25, v26, v27
  integer :: v28, v29, v30, v31, v32, v33, v34, v35, v36, v37, v38, v39, v40, v41
  integer :: v42, v43, v44, v45, v46, v47, v48, v49, v50, v51, v52, v53, v54, v55
  integer :: v56, v57, v58, v59, v60, v61, v62, v63, v64, v65, v66, v67, v68, v69

  call fill
  if (depth > 0) call outer(depth - 1, n, inner)
  call apply(add)
contains
  subroutine fill
    row = 1
    v0 = depth * n; v1 = depth * n; v2 = depth * n; v3 = depth * n; v4 = depth * n
    v5 = depth * n; v6 = depth * n; v7 = depth * n; v8 = depth * n; v9 = depth * n
    v10 = depth * n; v11 = depth * n; v12 = depth * n; v13 = depth * n; v14 = depth * n
    v15 = depth * n; v16 = depth * n; v17 = depth * n; v18 = depth * n; v19 = depth * n
    v20 = depth * n; v21 = depth * n; v22 = depth * n; v23 = depth * n; v24 = depth * n
    v25 = depth * n; v26 = depth * n; v27 = depth * n; v28 = depth * n; v29 = depth * n
    v30 = depth * n; v31 = depth * n; v32 = depth * n; v33 = depth * n; v34 = depth * n
    v35 = depth * n; v36 = depth * n; v37 = depth * n; v38 = depth * n; v39 = depth * n
    v40 = depth * n; v41 = depth * n; v42 = depth * n; v43 = depth * n; v44 = depth * n
    v45 = depth * n; v46 = depth * n; v47 = depth * n; v48 = depth * n; v49 = depth * n
    v50 = depth * n; v51 = depth * n; v52 = depth * n; v53 = depth * n; v54 = depth * n
    v55 = depth * n; v56 = depth * n; v57 = depth * n; v58 = depth * n; v59 = depth * n
    v60 = depth * n; v61 = depth * n; v62 = depth * n; v63 = depth * n; v64 = depth * n
    v65 = depth * n; v66 = depth * n; v67 = depth * n; v68 = depth * n; v69 = depth * n
  end subroutine

  subroutine add
    result = sum(row)
    result = result + v0 + v1 + v2 + v3 + v4 + v5 + v6 + v7 + v8 + v9
    result = result + v10 + v11 + v12 + v13 + v14 + v15 + v16 + v17 + v18 + v19
    result = result + v20 + v21 + v22 + v23 + v24 + v25 + v26 + v27 + v28 + v29
    result = result + v30 + v31 + v32 + v33 + v34 + v35 + v36 + v37 + v38 + v39
    result = result + v40 + v41 + v42 + v43 + v44 + v45 + v46 + v47 + v48 + v49
    result = result + v50 + v51 + v52 + v53 + v54 + v55 + v56 + v57 + v58 + v59
    result = result + v60 + v61 + v62 + v63 + v64 + v65 + v66 + v67 + v68 + v69
  end subroutine
end subroutine

subroutine apply(action)
  external :: action
  call action
end subroutine
