//! Kubernetes' list library.

use std::cmp::Ordering;

use cel::common::types::{CelBool, CelInt, DYN_TYPE, LIST_TYPE};
use cel::common::value::{CowVal, Val};
use cel::{Env, ExecutionError};

use super::{CelResult, DeclarationResult};

type Arguments<'b, 'v> = Vec<CowVal<'b, 'v>>;

pub fn declare(env: &mut Env) -> DeclarationResult {
    env.add_member_overload("isSorted", "list.isSorted()", LIST_TYPE, vec![], is_sorted)?;
    env.add_member_overload("sum", "list.sum()", LIST_TYPE, vec![], sum)?;
    env.add_member_overload("min", "list.min()", LIST_TYPE, vec![], |list| find_extremum(list, Ordering::Less))?;
    env.add_member_overload("max", "list.max()", LIST_TYPE, vec![], |list| find_extremum(list, Ordering::Greater))?;
    env.add_member_overload("indexOf", "list.indexOf(dyn)", LIST_TYPE, vec![DYN_TYPE], |arguments| {
        Ok(to_cel_index(collect_items(&arguments).iter().position(|item| item.equals(&*arguments[1]))))
    })?;
    env.add_member_overload("lastIndexOf", "list.lastIndexOf(dyn)", LIST_TYPE, vec![DYN_TYPE], |arguments| {
        Ok(to_cel_index(collect_items(&arguments).iter().rposition(|item| item.equals(&*arguments[1]))))
    })
}

fn collect_items<'a, 'v>(arguments: &'a [CowVal<'_, 'v>]) -> Vec<&'a (dyn Val + 'v)> {
    let mut items = arguments[0].as_iterable().map(|list| list.iter());
    std::iter::from_fn(|| items.as_mut()?.next()).collect()
}

fn to_cel_index<'b, 'v>(position: Option<usize>) -> CowVal<'b, 'v> {
    CowVal::owned(CelInt::from(position.map_or(-1, |position| position as i64)))
}

fn compare(left: &dyn Val, right: &dyn Val) -> CelResult<Ordering> {
    left.as_comparer()
        .ok_or_else(|| ExecutionError::function_error("list", "the list items are not comparable"))?
        .compare(right)
}

fn is_sorted<'b, 'v>(list: Arguments<'b, 'v>) -> CelResult<CowVal<'b, 'v>> {
    let orderings: Vec<_> =
        collect_items(&list).windows(2).map(|pair| compare(pair[0], pair[1])).collect::<CelResult<_>>()?;
    Ok(CowVal::owned(CelBool::from(orderings.into_iter().all(Ordering::is_le))))
}

fn sum<'b, 'v>(list: Arguments<'b, 'v>) -> CelResult<CowVal<'b, 'v>> {
    let items = collect_items(&list);
    let Some((first, rest)) = items.split_first() else { return Ok(CowVal::owned(CelInt::from(0))) };
    let total = rest.iter().try_fold(first.clone_as_boxed(), |total, item| {
        let adder = total
            .as_adder()
            .ok_or_else(|| ExecutionError::function_error("sum", "the list items do not support addition"))?;
        CelResult::Ok(adder.add(*item)?.into_owned())
    })?;
    Ok(total.into())
}

fn find_extremum<'b, 'v>(list: Arguments<'b, 'v>, ordering: Ordering) -> CelResult<CowVal<'b, 'v>> {
    let items = collect_items(&list);
    let (first, rest) =
        items.split_first().ok_or_else(|| ExecutionError::function_error("list", "the list is empty"))?;
    let best = rest
        .iter()
        .try_fold(*first, |best, item| CelResult::Ok(if compare(*item, best)? == ordering { *item } else { best }))?;
    Ok(best.clone_as_boxed().into())
}
