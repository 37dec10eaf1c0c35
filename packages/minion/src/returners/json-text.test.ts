import { expect, test } from 'vitest';
import { Dict, Float, tuple } from '@brine/common/values/value.ts';
import { jsonText, storableText } from './json-text.ts';

test('what JSON cannot hold is written as text', () => {
  const value = [
    new Float(NaN),
    new Float(1),
    Buffer.from([0xff]),
    new Dict([[tuple([1, 2]), 'é']]),
  ];
  expect(jsonText(value)).toBe('["NaN", 1.0, "/w==", {"(1, 2)": "é"}]');
});

test('control codes are escaped, and replaced where PostgreSQL cannot hold them', () => {
  expect(jsonText('\0\x9b\n\u2028')).toBe(String.raw`"\u0000\u009b\n\u2028"`);
  expect(jsonText('\0\ud800😀', storableText)).toBe('"\ufffd\ufffd😀"');
});
