//! CIDR range helpers.

pub use ipnet::IpNet;

/// Whether the union of `ranges` covers every IPv4 address or every IPv6 address. Malformed ranges are ignored.
pub fn covers_all_addresses<'a>(ranges: impl IntoIterator<Item = &'a str>) -> bool {
    let ranges = ranges.into_iter().filter_map(|range| range.parse::<IpNet>().ok()).collect();
    IpNet::aggregate(&ranges).iter().any(|range| range.prefix_len() == 0)
}

pub fn ranges_overlap(left: IpNet, right: IpNet) -> bool {
    left.contains(&right.network()) || right.contains(&left.network())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlap_equals_intersection_of_address_intervals() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let [left, right] =
                [(); 2].map(|()| format!("10.0.{}.0/{}", rng.u8(..32), rng.u8(19..25)).parse::<IpNet>().unwrap());
            let expected = left.network().max(right.network()) <= left.broadcast().min(right.broadcast());
            assert_eq!(ranges_overlap(left, right), expected, "{left} and {right}");
        }
    }

    #[test]
    fn address_families_are_covered_separately() {
        assert!(covers_all_addresses(["128.0.0.0/1", "invalid", "0.0.0.0/1"]));
        assert!(covers_all_addresses(["10.0.0.0/8", "::/0"]));
        assert!(!covers_all_addresses(["0.0.0.0/1", "8000::/1"]));
    }
}
