fn main() {
    let half = std::fs::read_to_string("half.txt").unwrap();
    let code = format!("const ANSWER: u32 = doubling::doubled!({half});");
    std::fs::write(std::env::var("OUT_DIR").unwrap() + "/answer.rs", code).unwrap();
}
