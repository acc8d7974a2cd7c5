// The build imports that module as text.
declare const text: string;
export default text;
