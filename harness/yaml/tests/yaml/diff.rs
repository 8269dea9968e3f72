use cubfn_yaml::format_diff;

#[test]
fn formats_unified_hunks() {
    let numbers: String = (1..=12).map(|number| format!("{number}\n")).collect();
    let replace = |first: &str, second: &str| numbers.replace(first, "\nx\n").replace(second, "\n");
    for (old, new, expected) in [
        ("a\n", "a\n", ""),
        ("", "a\n", "@@ -0,0 +1 @@\n+a\n"),
        ("a\nb\n", "", "@@ -1,2 +0,0 @@\n-a\n-b\n"),
        ("a\r\nb\rc", "a\r\nb\rd\n", "@@ -1,3 +1,3 @@\n a\r\n b\r-c\n\\ No newline at end of file\n+d\n"),
        (
            &numbers,
            &replace("\n2\n", "\n9\n"),
            "@@ -1,12 +1,11 @@\n 1\n-2\n+x\n 3\n 4\n 5\n 6\n 7\n 8\n-9\n 10\n 11\n 12\n",
        ),
        (
            &numbers,
            &replace("\n2\n", "\n10\n"),
            "@@ -1,5 +1,5 @@\n 1\n-2\n+x\n 3\n 4\n 5\n@@ -7,6 +7,5 @@\n 7\n 8\n 9\n-10\n 11\n 12\n",
        ),
    ] {
        assert_eq!(format_diff(old, new), expected);
    }
}
