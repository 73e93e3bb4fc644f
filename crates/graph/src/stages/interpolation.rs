//! The choice of filter that scalings and warps share.

choice! {
    /// How a value between pixels is found.
    Interpolation {
        /// The nearest pixel.
        Nearest,
        /// The two nearest pixels along each axis.
        Bilinear,
        /// The mean of what an output pixel covers. With `antialias`, Pillow's `BOX`.
        Area,
        /// Keys' cubic with a = -0.75, or with `antialias` a = -0.5.
        Bicubic,
        /// A windowed sinc of radius 3.
        Lanczos3,
    }
}
