//! Compresses text and tables at three levels, and reads each result several times.

mod text;

use miniz_oxide::{deflate::compress_to_vec_zlib, inflate::decompress_to_vec_zlib};

fn main() {
    let mut writer = text::Writer::of_arguments();
    let mut plain = Vec::new();
    for _ in 0..2000 {
        plain.extend(writer.words(20).bytes());
        plain.extend((0..writer.below(6)).flat_map(|_| (writer.below(3000) as u32).to_le_bytes()));
    }
    let mut length = 0;
    for level in [1, 4, 6] {
        let packed = compress_to_vec_zlib(&plain, level);
        for _ in 0..6 {
            assert!(decompress_to_vec_zlib(&packed).is_ok_and(|read| read == plain));
        }
        length += packed.len();
    }
    println!("{length}");
}
