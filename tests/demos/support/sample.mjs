// Read off the 512 x 512 sample photograph.
export const SIDE = 512;
/** The tip of the nose. */
export const NOSE = [224, 126];
/** From ear to ear. */
export const FACE_WIDTH = 100;

/** From 0 to 1: a point of the face, and one of the wall behind it. */
export const ON_PERSON = NOSE.map((at) => at / SIDE);
export const ON_WALL = [0.65, 0.08];
/** Its mirror image is on the wall. */
export const ON_SHOULDER = [0.18, 0.55];
